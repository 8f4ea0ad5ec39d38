"""`SafeSolver`: solving a part of a hand again, so that the opponent can win no more than before.

A *bound* is what one of the opponent's hands could win from the old strategy, in chips, and counted
from the start of the hand. So it means the same in every tree.

The seat solves against the opponent's likely range, plus a *feared* weight on each hand. That grows
while the hand wins more than its bound, and shrinks while it wins less: it is the bound's Lagrange
multiplier. The usual gadget of `cfr/gadgets.py` does the same by regret matching, whose weights
jump too much for a few dozen iterations.
"""

from collections.abc import Sequence

import numpy as np

from counterplay.agents.holdem.postflop.pools import pools_on
from counterplay.agents.holdem.postflop.solver import START, Point, Solver
from counterplay.agents.holdem.postflop.tables import Walk
from counterplay.agents.holdem.reach import reach_met
from counterplay.envs.holdem.cards import HANDS
from counterplay.kernels.jit import Array
from counterplay.kernels.simd import LANES

_LEAST_WEIGHT = 1e-6  # of any hand, so that each has a slot and a strategy
_STEP = 0.12  # of a feared weight, in an iteration in which the hand wins a pot too much
_WILD_ITERATIONS = 3  # the first, in which every hand wins too much


class SafeSolver(Solver):
    """It solves a turn or a river for one `seat`. The other's range is only a guess."""

    def __init__(self, nodes: Array, board: Sequence[int], ranges: Array, seat: int) -> None:
        weights = (ranges / ranges.max(axis=1, keepdims=True)).clip(_LEAST_WEIGHT)
        super().__init__(nodes, board, weights, pools=pools_on(board))
        self.seat = seat
        self._opponent = 1 - seat

    # The old strategy

    @property
    def own_hands(self) -> Array:
        """[slot]: the seat's hand that stands for it."""
        return self._hands[self.seat]

    def boards_in(self, street: int) -> Array:
        """[deal]: those of a street, which is 0 for the first, as sets of cards."""
        return self._deals["board"][self._deals["street"] == street]

    def assume(self, node: int, policies: Array) -> None:
        """Put `policies[deal, slot, action]` in the average, until the first iteration."""
        street = self.nodes["round"][node] - self.nodes["round"][0]
        deals, slots, actions = policies.shape
        packs = self._packs[self.seat]
        padded = np.zeros((deals, packs * LANES, actions), np.float32)
        padded[:, :slots] = policies
        rows = padded.reshape(deals, packs, LANES, actions).swapaxes(2, 3)

        first_row = self._streets.steps["row"][self._step_of(node)]
        starts = self._deals["table"][self._deals["street"] == street, self.seat]
        places = starts[:, None] + first_row * packs + np.arange(packs * actions)
        self.average.reshape(-1, LANES)[places] = rows.reshape(deals, -1, LANES)

    def bounds(self, point: Point = START) -> Array:
        """[hand]: those that the average leaves the opponent there.

        A hand that hardly meets the seat's range there may win any amount, and so has infinity.
        """
        values, _ = self.values(self._opponent, point, responds=True)
        spent = self.nodes["spent"][point.node, self._opponent]
        return np.where(np.isnan(values), np.inf, values - spent)

    # The new strategy

    def solve(self, bounds: Array, trust: float, iterations: int) -> None:
        """Keep the opponent to these bounds, and within them do well against its likely range."""
        hands = self._hands[self._opponent]
        own = self.ranges[self.seat]
        root = self.nodes[0]
        nobodys = root["pot"] - root["spent"].sum()
        in_walks = (bounds.clip(max=self.nodes["pot"].max()) - nobodys / 2) * self._worth_of_chip
        self._most = self.pools.evened(in_walks * reach_met(own))[hands]  # [slot]
        whole_pot = root["pot"] * self._worth_of_chip * own.sum()
        self._step = _STEP * self.pools.totals(np.ones(HANDS))[hands] / whole_pot  # [slot]
        self._trusted = trust * self._weights[self._opponent]
        self._feared = np.zeros(len(hands))
        for _ in range(iterations):
            self.iterate()

    def _learn(self, seat: int, walk: Walk) -> None:
        if seat == self.seat:
            self._crew.walk(self._jobs[seat], walk, self._trusted + self._feared)
            return
        values = self._crew.walk(self._jobs[seat], walk, self._weights[self.seat])
        if self.iterations > _WILD_ITERATIONS:
            excess = values[0, : len(self._most)] - self._most
            self._feared = np.maximum(self._feared + self._step * excess, 0)
