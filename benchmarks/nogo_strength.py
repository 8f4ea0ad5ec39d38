"""The shipped NoGo network against plain and tuned tree search."""

from collections.abc import Iterator

from benchmarks.strength import against_copies, main, record, row, score

HEADING = row("game", "agent", "against", "won / drawn / lost", "mean return", "seconds a game")


def _row(game: str, agent: str, rival: str, games: int) -> str:
    result = against_copies(game, agent, rival, games)
    seconds = ", ".join(f"{total / games:.2f}" for total in result.seconds)
    return row(f"`{game}`", f"`{agent}`", f"`{rival}`", record(result), score(result), seconds)


def plain() -> Iterator[str]:
    yield HEADING
    yield _row("nogo", "alphazero", "uct:simulations=20000", 400)


def tuned() -> Iterator[str]:
    """In the first row, both take about equally long."""
    yield HEADING
    yield _row("nogo", "alphazero", "mcts:simulations=50000", 40)
    yield _row("nogo", "alphazero", "mcts:simulations=7000", 200)


def layouts() -> Iterator[str]:
    """It was trained on the first two."""
    yield HEADING
    for game in "nogo", "nogo:layout=hollow12", "nogo:layout=centre9":
        yield _row(game, "alphazero:simulations=0", "mcts:simulations=2000,book=false", 200)


if __name__ == "__main__":
    main(__doc__, plain, tuned, layouts)
