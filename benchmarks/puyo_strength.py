"""The Puyo agents against each other: `python -m benchmarks.puyo_strength [GAMES]`."""

import sys
from multiprocessing import Pool

import numpy as np

import counterplay as cp

SEARCH = "mcts:simulations=1000"
PAIRINGS = [
    ("beam", "greedy"),
    (SEARCH, "beam"),
    (SEARCH, "greedy"),
    (SEARCH, "random"),
    ("greedy", "random"),
]


def row(first: str, second: str, games: int) -> str:
    chains = []

    def note_chain(played: cp.PlayedGame) -> None:
        chains.append(played.statistics["longest_chain"][played.players.index(first)])

    result = cp.match("puyo", [first, second], games, seed=0, on_game=note_chain, progress=True)
    (won, lost), (low, high) = result.wins, result.interval[0]
    long = np.mean(np.array(chains) >= 4)
    return (
        f"| `{first}` | `{second}` | {won} / {result.games - won - lost} / {lost} "
        f"| {result.mean[0]:+.2f} [{low:+.2f}, {high:+.2f}] | {long:.0%} |"
    )


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    print(
        "| agent | against | won / drawn / lost | mean return | games with a chain of 4 or more |"
    )
    print("|---|---|---|---|---|")
    with Pool() as pool:
        print(*pool.starmap(row, [(*pairing, count) for pairing in PAIRINGS], 1), sep="\n")
