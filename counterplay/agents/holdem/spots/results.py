"""Each hand's figures at a decision, and files of those."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from counterplay.agents.holdem.postflop.solver import Point, Solver
from counterplay.agents.holdem.reach import reach_met
from counterplay.agents.holdem.spots.options import SpotOptions, tree_of
from counterplay.envs.holdem.cards import HANDS, hand_name
from counterplay.kernels.jit import Array
from counterplay.support.errors import unknown
from counterplay.support.files import PathLike, check_writable, csv_text, write_atomically

Hands = dict[str, dict[str, Any]]  # by hand, and then by figure
_FORMATS = ".csv", ".json"
_LEAST_PAIRS = 1e-4  # that share no card, of all pairs; the value of fewer is lost in rounding
_NO_BETS = SpotOptions(pot=1, stack=1, bets=(), raises=())


def _without_bets(board: Sequence[int], ranges: Array) -> Solver:
    """For a pot of 1, so that a value is an equity."""
    return Solver(tree_of(board, _NO_BETS), board, ranges / ranges.max(axis=1, keepdims=True))


def equities(board: Sequence[int], ranges: Array, seat: int) -> Array:
    """[hand]: its share of the pot if nobody bets; NaN if it meets no hand."""
    if not ranges.any(axis=1).all():
        return np.full(HANDS, np.nan)
    shares, _ = _without_bets(board, ranges).values(seat)
    return shares.clip(0, 1)


def mean_equity(board: Sequence[int], ranges: Array) -> float:
    """That of the first range; NaN if the two have hardly a pair of hands."""
    pairs = ranges[0] @ reach_met(ranges[1])
    if pairs <= _LEAST_PAIRS * ranges.sum(axis=1).prod():
        return math.nan
    return min(max(_without_bets(board, ranges).best_value(0), 0), 1)


def hands_at(solver: Solver, point: Point, seat: int, actions: list[str], unit: float) -> Hands:
    ranges = solver.ranges_at(point)
    equity = equities([*solver.board, *point.cards], ranges, seat)
    values, action_values = solver.values(seat, point)
    if seat == solver.seat_at(point) and actions[0] == "fold":
        action_values[:, 0] = 0  # but for rounding
    policy = solver.policy(point)
    hands: Hands = {}
    for hand in np.flatnonzero(ranges[seat]).tolist():
        figures: dict[str, Any] = {
            "weight": float(ranges[seat, hand]),
            "equity": _number(equity[hand]),
            "value": _number(values[hand] * unit),
        }
        if seat == solver.seat_at(point):
            figures["strategy"] = dict(zip(actions, policy[hand].tolist(), strict=True))
            by_action = map(_number, action_values[hand] * unit)
            figures["action_values"] = dict(zip(actions, by_action, strict=True))
        hands[hand_name(hand)] = figures
    return hands


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def check_export(path: PathLike) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise unknown("ending of an export", suffix, _FORMATS)
    check_writable(path)


def export(path: PathLike, decisions: Sequence[Mapping[str, Any]]) -> None:
    """Each decision has its `line`, its `player` and its `hands`."""
    is_json = Path(path).suffix.lower() == ".json"
    text = json.dumps(decisions, indent=1) if is_json else csv_text(_rows(decisions))
    write_atomically(path, text.encode())


def _rows(decisions: Sequence[Mapping[str, Any]]) -> Iterator[Sequence[object]]:
    of_hand = "weight", "equity", "value"
    yield "line", "player", "hand", *of_hand, "action", "probability", "action_value"
    for decision in decisions:
        for hand, figures in decision["hands"].items():
            first_cells = decision["line"], decision["player"], hand, *map(figures.get, of_hand)
            for action, probability in figures["strategy"].items():
                yield *first_cells, action, probability, figures["action_values"][action]
