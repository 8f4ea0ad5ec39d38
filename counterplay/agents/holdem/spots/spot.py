"""`Spot`: the rest of a hand from a flop, a turn or a river on, and two ranges to solve it for.

A range is the hands that a player may hold there, each with a weight.
"""

import time
from typing import Any, Literal

import numpy as np

from counterplay.agents.holdem.postflop.solver import START, Point, Solver
from counterplay.agents.holdem.reach import reach_met, unblocked
from counterplay.agents.holdem.spots import results
from counterplay.agents.holdem.spots.grid import Grid
from counterplay.agents.holdem.spots.lines import Lines, Stage
from counterplay.agents.holdem.spots.locks import locks_of
from counterplay.agents.holdem.spots.options import (
    PLAYERS,
    Iterations,
    SpotOptions,
    Target,
    tree_of,
)
from counterplay.agents.holdem.spots.summary import summary_of
from counterplay.core import storage
from counterplay.core.registry import load
from counterplay.envs.holdem import cards
from counterplay.envs.holdem.ranges import parse_range
from counterplay.kernels.jit import Array
from counterplay.support.files import PathLike
from counterplay.support.interrupts import uninterrupted
from counterplay.support.options import checked
from counterplay.support.run_loop import Limits, RunLoop, run_then_finish

KIND = "spot"  # of its file
_MEASURE_EVERY = 12  # iterations
_QUICK_MIB = 20  # with smaller tables, all the iterations between two measurements are one step
_LEAST_OVERLAP = 1e-9  # the weight of pairs of hands that can be dealt, below which there are none


def board_of(text: str) -> list[int]:
    shown = cards.parse_cards(text)
    if len(shown) not in cards.BOARD_SIZES[1:]:
        raise ValueError(f"a spot's board has 3, 4 or 5 cards, not {len(shown)}")
    return shown


def _ranges(first: str, second: str, board: list[int]) -> Array:
    """[player, hand]: the weights that the board leaves, scaled so that the greatest is 1."""
    ranges = np.stack([parse_range(first), parse_range(second)]) * unblocked(cards.as_set(board))
    both_have_hands = ranges.any(axis=1).all()
    if both_have_hands:
        ranges /= ranges.max(axis=1, keepdims=True)
        overlap = ranges[0] @ reach_met(ranges[1])
        if overlap >= _LEAST_OVERLAP * ranges[0].sum():
            return ranges
    raise ValueError("the board and the two ranges leave no pair of hands that can be dealt")


class Spot:
    """A spot with its strategy so far, as `solve_spot` and `load_spot` return it.

    A `line` is the actions from its start, such as "check, bet 1000". A line that reaches a later
    street names the card there: "check, check, 2s".

    Attributes:
        values: The chips of the pot that the first and the second player can expect to win.
        exploitability: The chips that a perfect opponent would gain against this strategy, on
            average over the two seats. Each of the values is within this of the truth.
        iterations: How many the solver ran.
        seconds: How long they took, with measuring.
        memory: The MiB that the solver's tables take.

    Example:
        >>> spot = cp.solve_spot("KsTh7s4d2c", first="AA", second="QQ", pot=100, stack=100)
        >>> [round(value) for value in spot.values]
        [100, 0]
    """

    def __init__(self, board: str, first: str, second: str, options: SpotOptions) -> None:
        shown = board_of(board)
        ranges = _ranges(first, second, shown)
        nodes = tree_of(shown, options)
        options.warn_of_rounding()
        self.given: dict[str, Any] = {
            "board": board,
            "first": first,
            "second": second,
            "options": options.as_json(),
        }
        self._options = options
        self._unit = float(options.unit)
        self._lines = Lines(nodes, shown, options.unit)
        self._solver = Solver(
            nodes,
            shown,
            ranges,
            locks=locks_of(options.locks or {}, self._lines, ranges),
            bits=options.bits,
            threads=options.threads,
            memory=options.memory,
        )
        self.memory = self._solver.memory / 2**20
        self.seconds = 0.0
        self._measured_at = 0  # iterations

    @property
    def iterations(self) -> int:
        return self._solver.iterations

    @property
    def exploitability(self) -> float:
        return (sum(self.measure()) - self._options.pot) / 2

    @property
    def values(self) -> tuple[float, float]:
        """Each player's share of the pot lies between what the two best responses leave it."""
        most_for_first, most_for_second = self.measure()
        return most_for_first - self.exploitability, most_for_second - self.exploitability

    def measure(self) -> list[float]:
        """What each player's best response wins."""
        self._require_solved()
        if self._measured_at != self.iterations:
            self._best_values = [self._solver.best_value(seat) * self._unit for seat in range(2)]
            self._measured_at = self.iterations
        return self._best_values

    def _require_solved(self) -> None:
        if not self.iterations:
            raise ValueError(
                "this spot has had no iteration, and so has no strategy; solve it first"
            )

    def _solved_point(self, line: str) -> Point:
        self._require_solved()
        return self._lines.follow(line)

    def solve(
        self, target: float | None = None, iterations: int = 10_000, progress: bool | None = None
    ) -> None:
        """Go on solving.

        Args:
            target: The exploitability at which to stop, as a share of the pot; by default the
                spot's own option.
            iterations: The most in all, those so far included.
            progress: Whether to show progress; by default, only on a terminal.

        Returns:
            None.

        Raises:
            Interrupted: After Ctrl-C. Its `partial` is the spot, with the strategy so far.

        Example:
            >>> spot = cp.solve_spot("KsTh7s4d2c", "AA,65s", "QQ", pot=100, stack=100, iterations=0)
            >>> spot.memory < 1
            True
            >>> spot.solve(target=0.01)
            >>> spot.exploitability <= 1
            True
        """
        target = self._options.target if target is None else target
        most_chips = checked("target", target, Target) * self._options.pot
        last = checked("iterations", iterations, Iterations)
        began = time.perf_counter()

        def iterate_to_target() -> None:
            if self.iterations and self.exploitability <= most_chips:
                return
            label = f"solving in {self.memory:,.0f} MiB"
            with RunLoop(label, Limits(), progress) as loop:
                self._iterate(loop, most_chips, last)

        def finished() -> Spot:
            if self.iterations:
                self.measure()
            self.seconds += time.perf_counter() - began
            return self

        run_then_finish(iterate_to_target, finished)

    def _iterate(self, loop: RunLoop, most_chips: float, last: int) -> None:
        reached = ""
        while self.iterations < last:
            count = _MEASURE_EVERY - self.iterations % _MEASURE_EVERY
            count = min(count if self.memory < _QUICK_MIB else 1, last - self.iterations)
            with uninterrupted():
                for _ in range(count):
                    self._solver.iterate()
            if self.iterations % _MEASURE_EVERY == 0:
                if self.exploitability <= most_chips:
                    return
                reached = f", {self.exploitability / self._options.pot:.3%} of the pot"
            loop.advance(count, f"{self.iterations:,} iterations{reached}")

    def stage(self, line: str = "") -> Stage:
        """How things stand after a line, which may end anywhere."""
        return self._lines.stage(line)

    def actions(self, line: str = "") -> list[str]:
        """Those of the player to act. This needs no solving.

        Args:
            line: The actions so far; by default, none.

        Returns:
            Their names, from the least aggressive to the most.

        Example:
            >>> cp.solve_spot("KsTh7s4d", raises="2.5x", iterations=0).actions("bet 1000")
            ['fold', 'call', 'raise 2500']
        """
        return self._lines.actions(self._lines.follow(line).node)

    def strategy(self, line: str = "") -> dict[str, dict[str, float]]:
        """How the player to act plays each hand.

        Args:
            line: The actions so far; by default, none.

        Returns:
            For each hand in that player's range, each action's probability.

        Example:
            >>> spot = cp.solve_spot("KsTh7s4d2c", first="AA", second="QQ", pot=100, stack=100)
            >>> queens = spot.strategy("bet 100")["QhQd"]
            >>> round(queens["fold"]), round(queens["call"])
            (1, 0)
        """
        point = self._solved_point(line)
        actions = self._lines.actions(point.node)
        policy = self._solver.policy(point)
        reach = self._solver.ranges_at(point)[self._solver.seat_at(point)]
        return {
            cards.hand_name(hand): dict(zip(actions, policy[hand].tolist(), strict=True))
            for hand in np.flatnonzero(reach).tolist()
        }

    def hands(self, line: str = "", player: str | None = None) -> results.Hands:
        """What each hand of a player is worth at a decision.

        Args:
            line: The actions so far; by default, none.
            player: "first" or "second"; by default, the one to act.

        Returns:
            For each hand, its `weight` in the range there, its `equity`, and its `value`: the chips
            that it can expect from the pot, less those that it still puts in. The player to act
            also has its `strategy`, and its `action_values`, where a fold is worth 0. A figure is
            None if the other player hardly ever comes here with a hand that this one can meet.

        Example:
            >>> spot = cp.solve_spot("KsTh7s4d2c", "AA,65s", "QQ", pot=100, stack=100)
            >>> aces = spot.hands()["AhAd"]
            >>> round(aces["equity"], 3), round(aces["action_values"]["bet 100"], -1)
            (1.0, 150.0)
        """
        point = self._solved_point(line)
        player = checked("player", player, Literal["first", "second"] | None)
        seat = PLAYERS.index(player) if player else self._solver.seat_at(point)
        actions = self._lines.actions(point.node)
        return results.hands_at(self._solver, point, seat, actions, self._unit)

    def summary(self, line: str, player: str) -> dict[str, Any]:
        """A player's `hands`, with their means over the `range` and over each of the `classes`."""
        hands = self.hands(line, player)
        others = self._solver.ranges_at(self._solved_point(line))[1 - PLAYERS.index(player)]
        return summary_of(hands, reach_met(others))

    def equity(self, line: str = "") -> tuple[float, float]:
        """The share of the pot that each range would win if nobody bet any more.

        Args:
            line: The actions so far; by default, none, which needs no solving.

        Returns:
            The first player's share and the second's, or NaN if a player never takes the line.

        Example:
            >>> spot = cp.solve_spot("KsTh7s4d", first="AA,65s", second="QQ", iterations=0)
            >>> [round(share, 2) for share in spot.equity()]
            [0.66, 0.34]
        """
        point = self._solved_point(line) if line else START
        board = [*self._solver.board, *point.cards]
        first = results.mean_equity(board, self._solver.ranges_at(point))
        return first, 1 - first

    def grid(self, line: str = "") -> str:
        """The strategy of the player to act, on the usual 13x13 grid of starting hands.

        Args:
            line: The actions so far; by default, none.

        Returns:
            The grid as text.

        Example:
            >>> spot = cp.solve_spot("KsTh7s4d2c", first="AA", second="QQ", pot=100, stack=100)
            >>> "second player, after bet 100" in spot.grid("bet 100")
            True
        """
        return self._grid(line).text()

    def draw(self, path: PathLike, line: str = "") -> None:
        """Save the same grid as a picture.

        Args:
            path: A file whose name ends in .png, .svg or .pdf.
            line: The actions so far; by default, none.

        Returns:
            None.

        Example:
            >>> spot = cp.solve_spot("KsTh7s4d2c", first="AA", second="QQ", pot=100, stack=100)
            >>> spot.draw("spot.png")
        """
        self._grid(line).draw(path)

    def _grid(self, line: str) -> Grid:
        point = self._solved_point(line)
        seat = self._solver.seat_at(point)
        title = f"{cards.card_names([*self._solver.board, *point.cards])}, {PLAYERS[seat]} player"
        if line:
            title += f", after {line}"
        reach = self._solver.ranges_at(point)[seat]
        return Grid(title, self._lines.actions(point.node), self._solver.policy(point), reach)

    def export(self, path: PathLike, line: str = "") -> None:
        """Write the `hands` of a decision, and of all the later ones before the next card.

        Args:
            path: A .json file, or a .csv file with a row for each decision, hand and action.
            line: The actions so far; by default, none.

        Returns:
            None.

        Example:
            >>> spot = cp.solve_spot("KsTh7s4d2c", first="AA", second="QQ", pot=100, stack=100)
            >>> spot.export("spot.csv")
        """
        results.check_export(path)
        decisions = []
        for later in self._lines.rest_of_street(line):
            player = PLAYERS[self._solver.seat_at(self._lines.follow(later))]
            decisions.append({"line": later, "player": player, "hands": self.hands(later)})
        results.export(path, decisions)

    def save(self, path: PathLike) -> None:
        """Save it whole, for `cp.load_spot`. The file is about as big as `memory`.

        Args:
            path: The file, whose name usually ends in .safetensors.

        Returns:
            None.

        Example:
            >>> cp.solve_spot("KsTh7s4d2c", first="AA", second="QQ").save("spot.safetensors")
        """
        info = self.given | {
            "layout": self._solver.layout,
            "iterations": self.iterations,
            "seconds": self.seconds,
        }
        tables = {"regrets": self._solver.regrets, "average": self._solver.average}
        storage.save(path, KIND, load("nolimit-holdem"), tables, info)

    def restore(self, tables: storage.Parts, info: storage.Parts) -> None:
        """Take the work in a file of the same spot."""
        if info["layout"] != self._solver.layout:
            raise info.damaged("its tables are not those of its spot")
        self._solver.restore(tables)
        self._solver.iterations = info.value("iterations", Iterations)
        self.seconds = info.value("seconds", float)

    def __repr__(self) -> str:
        if not self.iterations:
            return f"an unsolved spot, whose tables need {self.memory:,.1f} MiB"
        first, second = self.values
        share = self.exploitability / self._options.pot
        return (
            f"shares of the pot: {first:z,.2f} and {second:z,.2f}; exploitability {share:.3%} of "
            f"the pot, after {self.iterations:,} iterations in {self.seconds:.3g} s"
        )
