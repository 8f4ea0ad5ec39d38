"""CFR over the whole game tree. Its variants are settings of one loop."""

from typing import NamedTuple

import numpy as np

from counterplay.core.jit import Array, kernel
from counterplay.measure import sequences
from counterplay.measure.sequences import SequenceForm
from counterplay.measure.tree import Tree


class Variant(NamedTuple):
    floor_regrets: bool  # forget negative regret
    gamma: float  # iteration t has weight t ** gamma in the average strategy


VARIANTS = {
    "cfr": Variant(floor_regrets=False, gamma=0.0),
    "cfr+": Variant(floor_regrets=True, gamma=1.0),
}


class Tables(NamedTuple):
    row: Array  # [decision]: its row of the two tables below
    action: Array  # [sequence]: its column
    regrets: Array  # [row, action]
    average: Array  # [row, action]: the weighted sum of the strategies so far
    iterations: Array  # one number


@kernel
def _match_regrets(
    form: SequenceForm, tables: Tables, variant: Variant, seat: int, behaviour: Array
) -> None:
    """Play each action in proportion to its positive regret, or uniformly if none has any."""
    for decision in range(form.seat_start[seat], form.seat_start[seat + 1]):
        regrets = tables.regrets[tables.row[decision]]
        first, end = form.start[decision], form.start[decision + 1]
        total = 0.0
        for sequence in range(first, end):
            behaviour[sequence] = max(regrets[tables.action[sequence]], 0.0)
            total += behaviour[sequence]
            if variant.floor_regrets:
                regrets[tables.action[sequence]] = behaviour[sequence]
        for sequence in range(first, end):
            behaviour[sequence] = behaviour[sequence] / total if total > 0 else 1 / (end - first)


@kernel
def _iterate(form: SequenceForm, tables: Tables, variant: Variant, work: Array, count: int) -> None:
    """Run iterations in which the seats update one after another."""
    behaviour, reach, values = work[0], work[1], work[2]
    for seat in range(len(form.last)):
        _match_regrets(form, tables, variant, seat, behaviour)
        sequences.fill_reach(form, seat, behaviour, reach)
    for _ in range(count):
        tables.iterations[0] += 1
        weight = tables.iterations[0] ** variant.gamma
        for seat in range(len(form.last)):
            sequences.fill_endings(form, seat, reach, values)
            for decision in range(form.seat_start[seat + 1] - 1, form.seat_start[seat] - 1, -1):
                row, first, end = (
                    tables.row[decision],
                    form.start[decision],
                    form.start[decision + 1],
                )
                expected = 0.0
                for sequence in range(first, end):
                    expected += behaviour[sequence] * values[sequence]
                values[form.parent[decision]] += expected
                for sequence in range(first, end):
                    tables.regrets[row, tables.action[sequence]] += values[sequence] - expected
                    tables.average[row, tables.action[sequence]] += weight * reach[sequence]
            _match_regrets(form, tables, variant, seat, behaviour)
            sequences.fill_reach(form, seat, behaviour, reach)


class TabularSolver:
    def __init__(self, tree: Tree, variant: Variant) -> None:
        self.tree, self.variant = tree, variant
        regrets, average = np.zeros((2, *tree.masks.shape))
        row, action = tree.row_of.astype(np.uint32), np.append(0, tree.action_of).astype(np.uint32)
        self.tables = Tables(row, action, regrets, average, np.zeros(1, np.int64))
        self._work = np.ones((3, len(action)))

    @property
    def iterations(self) -> int:
        return int(self.tables.iterations[0])

    def iterate(self, count: int) -> None:
        _iterate(self.tree.form, self.tables, self.variant, self._work, count)

    def average(self) -> Array:
        """The average strategy, as [row, action]."""
        weights = self.tables.average
        weights = np.where(weights.any(axis=1, keepdims=True), weights, self.tree.masks)
        return weights / weights.sum(axis=1, keepdims=True)
