"""How far the solvers get, by exact exploitability: `python -m benchmarks.solvers`."""

import torch

import counterplay as cp

RUNS = [
    ("leduc", "dcfr:target=1e-5"),
    ("leduc", "pcfr+:target=1e-6"),
    ("leduc", "mccfr:iterations=1500000"),
    ("kuhn", "mccfr:sampling=outcome,iterations=500000"),
    ("kuhn", "deep-cfr:iterations=50"),
    ("leduc", "deep-cfr:iterations=100"),
]


def main() -> None:
    torch.set_num_threads(1)
    print("| game | agent | iterations | seconds | exploitability |\n|---|---|---|---|---|")
    for game, spec in RUNS:
        solution = cp.solve(game, spec)
        cells = f"{solution.info['iterations']:,} | {solution.info['seconds']:.2g}"
        print(
            f"| {game} | `{spec}` | {cells} | {cp.exploitability(game, solution):.2g} |", flush=True
        )
    for simulations in 1000, 10_000:
        spec = f"ismcts:simulations={simulations}"
        print(f"| leduc | `{spec}` | | | {cp.exploitability('leduc', spec):.2g} |", flush=True)


if __name__ == "__main__":
    main()
