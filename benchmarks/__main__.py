"""Run the benchmarks on an idle machine, and print a Markdown table."""

import argparse
import importlib
import os

from benchmarks.timing import Row

SUITES = ["envs", "cfr", "learners", "mcts", "puyo", "holdem", "arena", "scaling"]

# Every library gets one thread. They read these as they are imported, by the suites below.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
parser.add_argument(
    "--puyoai",
    metavar="COMMAND",
    help="a program that plays at random on puyoai's CoreField, and prints its placements a second",
)
parser.add_argument("--hahanogo", metavar="COMMAND", help="the HaHaNoGo program")
arguments = parser.parse_args()

print(Row("work", "counterplay", "rival", "ratio"))
print(Row("---", "---", "---", "---"))
for suite in arguments.only:
    for row in importlib.import_module(f"benchmarks.{suite}").run(arguments):
        print(row, flush=True)
