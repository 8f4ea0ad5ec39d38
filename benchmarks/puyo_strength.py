"""The Puyo agents against each other, over 400 games a row."""

from collections.abc import Iterator

import numpy as np

import counterplay as cp
from benchmarks.strength import against_copies, main, record, row, score

SEARCH = "mcts:simulations=1000"
HEADING = row(
    *("agent", "against", "won / drawn / lost", "mean return"),
    *("median longest chain", "games with a chain of 4 or more"),
)


def _row(first: str, second: str) -> str:
    chains = []

    def note_chain(played: cp.PlayedGame) -> None:
        chains.append(played.statistics["longest_chain"][played.players.index(first)])

    result = against_copies("puyo", first, second, 400, on_game=note_chain)
    long = f"{np.median(chains):g}", f"{np.mean(np.array(chains) >= 4):.0%}"
    return row(f"`{first}`", f"`{second}`", record(result), score(result), *long)


def baselines() -> Iterator[str]:
    yield HEADING
    yield from (_row(first, second) for first, second in [("greedy", "random"), ("beam", "greedy")])
    yield from (_row(SEARCH, rival) for rival in ("random", "greedy", "beam"))


def alphazero() -> Iterator[str]:
    yield HEADING
    yield from (_row("alphazero", rival) for rival in ("beam", "greedy", "random"))


def opponent() -> Iterator[str]:
    """How far the bare policy moves when the opponent's field is that of another game."""
    game, dice = cp.load("puyo"), np.random.default_rng(0)
    agent, by_turn = cp.agent("alphazero:simulations=0", game, seed=0), {}
    for seed in range(400):
        state = game.new_state(seed)
        while not state.is_terminal:
            if len((view := state.view(0)).legal_actions()) > 1:
                by_turn.setdefault(len(state.played), []).append(view)
            state.step(agent.act(view), agent.act(state.view(1)))
    yield row("turns", "positions", "the opponent's field", "its own field")
    for turns in range(1, 6), range(6, 11), range(11, 21):
        distances: list[list[float]] = [[], []]
        for views in (by_turn[turn] for turn in turns):
            seen = np.array([view.observation for view in views])
            masks = np.array([view.action_mask for view in views])
            for own, planes in enumerate([slice(5, 10), slice(0, 5)]):
                swapped = seen.copy()
                swapped[:, planes] = dice.permutation(seen[:, planes])
                change = agent.policy_batch(seen, masks) - agent.policy_batch(swapped, masks)
                distances[own] += list(np.abs(change).sum(axis=1) / 2)
        means = (f"{np.mean(part):.2f}" for part in distances)
        yield row(f"{turns[0]} to {turns[-1]}", f"{len(distances[0]):,}", *means)


if __name__ == "__main__":
    main(__doc__, baselines, alphazero, opponent)
