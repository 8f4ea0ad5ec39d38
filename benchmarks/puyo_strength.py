"""The Puyo agents against each other, over 400 games a row."""

import tempfile
import time
from collections.abc import Iterator

import numpy as np

import counterplay as cp
from benchmarks.strength import against_copies, main, record, row, score, share_of, share_text
from counterplay.arena.ratings import Rating

SEED = 2026
SECONDS = 0.02  # a move
SEARCH = "mcts:simulations=1000"
OWN_PLANES = slice(0, 5)  # of an observation
OPPONENTS_PLANES = slice(5, 10)
HEADING = row(
    "agent",
    "against",
    "won / drawn / lost",
    "mean return",
    "median longest chain",
    "games with a chain of 4 or more",
)
TIMED_HEADING = row("game", "against", "won / drawn / lost", "score", "seconds a game, both sides")


def _row(first: str, second: str) -> str:
    chains = []

    def note_chain(played: cp.PlayedGame) -> None:
        chains.append(played.statistics["longest_chain"][played.players.index(first)])

    result = against_copies("puyo", first, second, 400, on_game=note_chain)
    median = f"{np.median(chains):g}"
    with_long_chain = f"{np.mean(np.array(chains) >= 4):.0%}"
    return row(f"`{first}`", f"`{second}`", record(result), score(result), median, with_long_chain)


def baselines() -> Iterator[str]:
    yield HEADING
    yield _row("greedy", "random")
    yield _row("beam", "greedy")
    yield from (_row(SEARCH, rival) for rival in ("random", "greedy", "beam"))


def _timed_match(game: str, rival: str, seconds: float, games: int, seed: int) -> cp.MatchResult:
    pair = [cp.agent(spec, game) for spec in (f"alphazero:seconds={seconds:.3g}", rival)]
    for agent in pair:
        agent.warm_up()
    return cp.match(game, pair, games, seed, progress=True)


def _at_equal_seconds(game: str, rival: str, seconds: float) -> str:
    result = _timed_match(game, rival, seconds, 400, SEED)
    times = ", ".join(f"{each / result.games:.2f}" for each in result.seconds)
    return row(f"`{game}`", f"`{rival}`", record(result), share_text(share_of(result)), times)


def against_beam() -> Iterator[str]:
    """`beam` takes no limit in seconds, so a short trial finds the one that makes theirs equal."""
    yield TIMED_HEADING
    for game in "puyo", "puyo:offset=true":
        own, beams = _timed_match(game, "beam", SECONDS, games=30, seed=0).seconds
        yield _at_equal_seconds(game, "beam", SECONDS * beams / own)


def against_version_one() -> Iterator[str]:
    yield TIMED_HEADING
    yield _at_equal_seconds("puyo", f"alphazero:version=1,seconds={SECONDS}", SECONDS)


def from_nothing() -> Iterator[str]:
    """A short run on one core. Its minutes are those on the wall, with all checks and saving."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        agent = cp.train("puyo", out=folder, start="nothing", rounds=15, workers=1)
        minutes = f"{(time.perf_counter() - began) / 60:.1f}"
        trained_on = f"{agent.history[-1]['games']:,.0f}"
        yield row("games of training", "minutes", "simulations", "against `greedy`", "score")
        for simulations in 0, 32:
            pair = cp.agent(str(agent), "puyo", simulations=simulations), "greedy"
            result = cp.match("puyo", pair, 400, SEED)
            cells = simulations, record(result), share_text(share_of(result))
            yield row(trained_on, minutes, *cells)


def exploiter() -> Iterator[str]:
    """The score of the best that `cp.exploit` finds against the top level in ten minutes."""
    found = cp.exploit("puyo", "best:version=2", seconds=600, seed=SEED)
    share = Rating(*((1 + won) / 2 for won in (found.value, *found.interval)))
    yield row("exploiter", "score", "notes")
    yield row(found.agent, share_text(share), " ".join(found.notes))


def _views_by_turn(agent: cp.Agent) -> dict[int, list[cp.View]]:
    """Seat 0's real choices in the agent's games against itself."""
    by_turn: dict[int, list[cp.View]] = {}
    for seed in range(400):
        state = agent.game.new_state(seed)
        while not state.is_terminal:
            view = state.view(0)
            if len(view.legal_actions()) > 1:
                by_turn.setdefault(len(state.played), []).append(view)
            state.step(agent.act(view), agent.act(state.view(1)))
    return by_turn


def _shifts(
    agent: cp.Agent, views: list[cp.View], planes: slice, dice: np.random.Generator
) -> list[float]:
    """For each view, the share of the policy that moves when these planes are another view's."""
    seen = np.array([view.observation for view in views])
    masks = np.array([view.action_mask for view in views])
    swapped = seen.copy()
    swapped[:, planes] = dice.permutation(seen[:, planes])
    change = agent.policy_batch(seen, masks) - agent.policy_batch(swapped, masks)
    return list(np.abs(change).sum(axis=1) / 2)


def opponent() -> Iterator[str]:
    """How far the bare policy moves when the opponent's field is that of another game."""
    agent = cp.agent("alphazero:simulations=0", "puyo", seed=0)
    by_turn = _views_by_turn(agent)
    dice = np.random.default_rng(0)
    yield row("turns", "positions", "the opponent's field", "its own field")
    for turns in range(1, 6), range(6, 11), range(11, 21):
        by_opponents = []
        by_own = []
        for turn in turns:
            by_opponents += _shifts(agent, by_turn[turn], OPPONENTS_PLANES, dice)
            by_own += _shifts(agent, by_turn[turn], OWN_PLANES, dice)
        means = f"{np.mean(by_opponents):.2f}", f"{np.mean(by_own):.2f}"
        yield row(f"{turns[0]} to {turns[-1]}", f"{len(by_own):,}", *means)


if __name__ == "__main__":
    main(__doc__, baselines, against_beam, against_version_one, from_nothing, exploiter, opponent)
