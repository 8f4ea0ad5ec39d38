"""The `range-cfr` solver: heads-up limit hold'em of one or two rounds, with no abstraction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from counterplay.agents.cfr.solution import Solution
from counterplay.agents.cfr.solver import Solver, Stopping
from counterplay.agents.holdem.betting_tree import ALL_IN, betting_tree, child_by, line_of, menu_of
from counterplay.agents.holdem.ranges.position import Position, RangeAgent, first_decision
from counterplay.agents.holdem.ranges.range_solver import RangeSolver
from counterplay.core.capabilities import Capabilities
from counterplay.core.game import Game
from counterplay.core.storage import Parts
from counterplay.envs.holdem.cards import BOARD_SIZES, HANDS
from counterplay.envs.holdem.game import LimitHoldem
from counterplay.kernels.jit import Array
from counterplay.support.interrupts import uninterrupted
from counterplay.support.memory import MEMORY, Memory
from counterplay.support.threads import Threads, cores


@dataclass(frozen=True)
class Options(Stopping):
    threads: Threads | None = None  # one for each core
    memory: Memory = MEMORY


def _solver_for(game: Game, threads: int, memory: float) -> RangeSolver:
    if not isinstance(game, LimitHoldem) or game.num_players > 2 or game.rules.rounds > 2:
        raise ValueError(
            f"range-cfr solves heads-up limit-holdem with rounds=1 or rounds=2, not {game.spec}"
        )
    nodes = betting_tree(game.rules, line_of(game).states, menu_of([ALL_IN]))
    to_come = BOARD_SIZES[game.rules.rounds - 1]
    ranges = np.ones((2, HANDS))
    return RangeSolver(
        nodes, board=0, to_come=to_come, ranges=ranges, threads=threads, memory=memory
    )


class RangeStrategy(RangeAgent, Solution):
    """A policy for every hand on every flop."""

    kind = "range strategy"

    def __init__(self, game: Game, solver: RangeSolver) -> None:
        super().__init__(game)
        self._solver = solver

    def policies(self, position: Position, hands: Array) -> Array:
        node = 0
        for action in position.line.actions:
            node = child_by(self._solver.nodes, node, action)
        return position.from_solver(self._solver, node)[hands]

    def _declared(self) -> Capabilities:
        return super()._declared()._replace(scores_itself=True)

    def exact_exploitability(self) -> float:
        return self._solver.exploitability() / self.game.rules.big_blind

    def rows(self) -> tuple[Sequence[str], Array]:
        return first_decision(self)

    def arrays(self) -> dict[str, Array]:
        return {"early": self._solver.early.average, "late": self._solver.late.average}

    @classmethod
    def from_arrays(cls, game: Game, arrays: Parts) -> Self:
        solver = _solver_for(game, cores(), np.inf)
        return cls(game, solver.playing(arrays["early"], arrays["late"]))


class RangeCFR(Solver):
    """Heads-up limit hold'em up to the flop: discounted CFR on all hands at once.

    Args:
        game: Heads-up limit hold'em with `rounds=1` or `rounds=2`.
        options: The limits, the number of `threads`, and the `memory` that it may take, in MiB.

    Example:
        >>> cp.solve("limit-holdem:rounds=2", "range-cfr", target=0.000986)  # doctest: +SKIP
    """

    name = "range-cfr"
    Options = Options
    default_iterations = 200
    measuring_step = 0.1

    def __init__(self, game: Game, options: Any) -> None:
        super().__init__(game, options)
        self._solver = _solver_for(game, options.threads or cores(), options.memory)
        self.memory = self._solver.memory

    def iterate(self, count: int) -> None:
        self._solver.iterations = self.iterations
        for _ in range(count):
            with uninterrupted():
                self._solver.iterate()
                self.counts[0] += 1

    def strategy(self, current: bool) -> RangeStrategy:
        solver = self._solver
        if current:  # a policy is in proportion to a table's positive entries
            playing = solver.playing(solver.early.regrets, solver.late.regrets)
        else:
            playing = solver.playing(solver.early.average, solver.late.average)
        return RangeStrategy(self.game, playing)

    def state(self) -> dict[str, Array]:
        return {
            "early regrets": self._solver.early.regrets,
            "early average": self._solver.early.average,
            "late regrets": self._solver.late.regrets,
            "late average": self._solver.late.average,
        }
