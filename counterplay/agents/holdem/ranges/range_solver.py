"""Discounted CFR on heads-up betting with every hand told apart, over one or two rounds.

A seat's *range* is a weight for each of the 1,326 hands. The tree has two stages: the *early* one,
before the last cards are dealt, and the *late* one, which has tables for every board. They meet
at the *portals*, the nodes where those cards are dealt.
"""

import copy
import math
from typing import NamedTuple

import numpy as np

from counterplay.agents.cfr.gadgets import Gadget
from counterplay.agents.holdem import boards
from counterplay.agents.holdem.ranges import range_walk
from counterplay.agents.holdem.ranges.range_walk import FOLLOW, LEARN, RESPOND, Space, Stage, Walk
from counterplay.agents.holdem.reach import reach_met, unblocked
from counterplay.core.contract import TERMINAL
from counterplay.envs.holdem.cards import DECK, HANDS, set_of
from counterplay.envs.holdem.ranges import CLASS_OF_HAND, CLASSES
from counterplay.kernels.jit import Array
from counterplay.support.memory import MEMORY, check_memory
from counterplay.support.threads import in_slices

_IN_CLASS = np.eye(CLASSES, dtype=np.float32)[CLASS_OF_HAND]  # [hand, class]
_POT_SHARES = np.array([[0.5, 0.5], [0, 1], [1, 0]])  # [a bit for each seat that folded, seat]
_DEALING = -1  # as the seat of a portal in the early stage


class _Location(NamedTuple):
    """Where the tables keep a node on one board."""

    stage: Stage
    board: int  # its place in the stage
    hands: Array  # [slot]: the hand in it


class RangeSolver:
    """Solves a betting tree whose last round follows `to_come` more cards: 0, 1, or a whole flop.

    Values are in chips: what a seat takes from the pot, less what it has `spent`. For a flop, one
    board stands for all that differ only in suits, so ranges must not tell suits apart.
    """

    def __init__(
        self,
        nodes: Array,
        board: int,
        to_come: int,
        ranges: Array,
        threads: int = 1,
        memory: float = MEMORY,
    ) -> None:
        self.nodes = nodes
        self.iterations = 0
        self.ranges = (ranges * unblocked(board)).astype(np.float32)  # [seat, hand]
        self._board = board

        # List the final boards, and how many each stands for.
        self._by_class = to_come > 1
        if self._by_class:
            self._boards, counts = boards.board_classes(to_come)
            self._index = boards.index_of(self._boards)
        else:
            cards = [set_of(card) for card in range(DECK) if not board & set_of(card)]
            self._boards = board | np.array(cards if to_come else [0])
            counts = np.ones(len(self._boards))
        unseen = DECK - board.bit_count()
        weights = counts / math.comb(unseen - 4, to_come)  # the two hands hold four cards
        self._threads = min(threads, len(self._boards))

        # Each board has regrets and an average, and each thread a space to work in.
        self._is_late = nodes["round"] == nodes["round"].max()  # [node]
        table_bytes = 4 * int(self._is_late.sum()) * math.comb(unseen - to_come, 2)
        self.memory = (2 * len(self._boards) + self._threads) * table_bytes
        check_memory("this solution", self.memory, memory)

        self._build_stages(weights)
        self._early_space = _space(self.early)
        self._late_spaces = [_space(self.late) for _ in range(self._threads)]
        self._sums = np.zeros((self._threads, len(self.late.portals), HANDS), np.float32)

    def _build_stages(self, weights: Array) -> None:
        """`weights` are the probabilities of the final boards."""
        is_late = self._is_late
        is_portal = is_late & ~is_late[self.nodes["parent"]]
        is_portal[0] = is_late[0]
        is_early = ~is_late | is_portal
        # [node]: its number in its stage
        self._places = np.where(is_late, is_late.cumsum(), is_early.cumsum()) - 1

        # The early stage has one board, on which all hands tie, and it stops at the portals.
        steps = _steps(self.nodes, is_early)
        portals = np.flatnonzero(is_portal[is_early])
        steps["seat"][portals] = _DEALING
        steps["count"][portals] = 0
        hands = np.arange(HANDS, dtype=np.uint16)[None]
        ties = np.full((1, HANDS), HANDS, np.uint16)
        self.early = _stage(steps, portals, hands, ties, weights=np.ones(1))

        steps = _steps(self.nodes, is_late)
        portals = np.flatnonzero(is_portal[is_late])
        hands, ties = boards.ranked_hands(self._boards)
        self.late = _stage(steps, portals, hands, ties, weights)

    def _open(self, walk: Walk, reach: Array) -> Array:
        """Take the other seat's reach down to the portals, and return it as [portal, hand]."""
        space = self._early_space
        space.vectors[0] = reach
        if len(self.early.steps) > 1:
            range_walk.descend(self.early, 0, walk, space)
        return space.vectors[space.sources[self.early.portals]]

    def _walk(self, walk: Walk, reach: Array) -> Array:
        """[hand]: the walker's values at the root, against the other seat's reach there."""
        at_portals = self._open(walk, reach)

        def walk_part(part: int, _: int) -> None:
            first = len(self._boards) * part // self._threads
            end = len(self._boards) * (part + 1) // self._threads
            space = self._late_spaces[part]
            range_walk.walk_boards(self.late, walk, at_portals, space, self._sums[part], first, end)

        in_slices(walk_part, self._threads, self._threads)
        values = self._sums.sum(axis=0)  # [portal, hand]
        if self._by_class:  # the boards left out are made up for by the mean of each hand's class
            values = (values @ _IN_CLASS / _IN_CLASS.sum(axis=0))[:, CLASS_OF_HAND]
        if len(self.early.steps) == 1:
            return values[0]

        space = self._early_space
        range_walk.settle(self.early, 0, walk.seat, space)
        space.vectors[self.early.portals] = values
        range_walk.ascend(self.early, 0, walk, space)
        return space.vectors[0].copy()

    def iterate(self, gadget: Gadget | None = None, seat: int = 0) -> None:
        """One update of each seat. With a gadget, that gives `seat`'s range, and learns too."""
        done = self.iterations
        self.iterations += 1
        for walker in range(2):
            walk = Walk(
                walker,
                LEARN,
                keep_gains=np.float32(done**1.5 / (done**1.5 + 1)),
                keep_losses=np.float32(0.5),
                keep_average=np.float32((done / (done + 1)) ** 3),
            )
            reach = gadget.entering() if gadget and walker != seat else self.ranges[1 - walker]
            values = self._walk(walk, reach)
            if gadget and walker == seat:
                gadget.learn(values)

    def values(self, seat: int, respond: bool = False, node: int = 0, board: int = 0) -> Array:
        """[hand]: counterfactual values against the other's average strategy, at a node.

        With `respond` they are those of a best response. A node of the last round needs its board.
        """
        mode = RESPOND if respond else FOLLOW
        whole = np.float32(1)
        walk = Walk(seat, mode, keep_gains=whole, keep_losses=whole, keep_average=whole)
        reach = self.ranges[1 - seat]
        if not node:
            return self._walk(walk, reach)
        if not self._is_late[node]:
            self._walk(walk, reach)
            return self._early_space.vectors[self._places[node]].copy()

        # Only this one board need be walked.
        _, place, hands = self._located(node, board)
        space = self._late_spaces[0]
        at_portals = self._open(walk, reach)
        range_walk.walk_boards(self.late, walk, at_portals, space, self._sums[0], place, place + 1)
        values = np.zeros(HANDS, np.float32)
        values[hands] = space.vectors[self._places[node]]
        return values

    def value(self, seat: int, respond: bool = False) -> float:
        """The mean over both ranges."""
        own, other = self.ranges[[seat, 1 - seat]].astype(float)
        return float(own @ self.values(seat, respond) / (own @ reach_met(other)))

    def exploitability(self) -> float:
        """The mean of what each seat's best response would gain, in chips."""
        root = self.nodes[0]
        dead = root["pot"] - root["spent"].sum()  # chips in the pot that are nobody's loss
        return (self.value(0, respond=True) + self.value(1, respond=True) - float(dead)) / 2

    def boards_at(self, node: int) -> list[int]:
        return self._boards.tolist() if self._is_late[node] else [self._board]

    def _located(self, node: int, board: int) -> _Location:
        if not self._is_late[node]:
            return _Location(self.early, 0, self.early.hands[0])
        if not self._by_class:
            place = self._boards.tolist().index(board)
            return _Location(self.late, place, self.late.hands[place])
        place, renaming = boards.find(self._index, board)
        renamed_back = boards.RENAMED[renaming].argsort()
        return _Location(self.late, place, renamed_back[self.late.hands[place]])

    def _rows(self, node: int, board: int) -> tuple[Array, Array]:
        """The node's part of the average, as [child, slot], and the hand in each slot."""
        stage, place, hands = self._located(node, board)
        step = stage.steps[self._places[node]]
        return stage.average[place, step["first"] : step["first"] + step["count"]], hands

    def policy(self, node: int, board: int) -> Array:
        """[hand, child]: the average strategy."""
        rows, hands = self._rows(node, board)
        weights = np.zeros((HANDS, len(rows)))
        weights[hands] = np.maximum(rows.T, 0)
        weights[~weights.any(axis=1)] = 1
        return weights / weights.sum(axis=1, keepdims=True)

    def ranges_at(self, node: int, board: int) -> Array:
        """[seat, hand]: the reach of the average strategies."""
        ranges = self.ranges * unblocked(board)
        while node:
            parent = self.nodes["parent"][node]
            choice = node - self.nodes["first"][parent]
            ranges[self.nodes["seat"][parent]] *= self.policy(parent, board)[:, choice]
            node = parent
        return ranges

    def playing(self, early: Array, late: Array) -> "RangeSolver":
        """One that has these tables in place of its averages."""
        for own, given in (self.early.average, early), (self.late.average, late):
            if (own.shape, own.dtype) != (given.shape, given.dtype):
                raise ValueError("its tables have the wrong shapes")
        twin = copy.copy(self)
        twin.early = self.early._replace(average=early)
        twin.late = self.late._replace(average=late)
        return twin

    def set_policy(self, node: int, board: int, policy: Array) -> None:
        """Put a strategy in the average's place, to be scored. The first iteration forgets it."""
        rows, hands = self._rows(node, board)
        rows[:] = policy[hands].T


def _steps(tree: Array, chosen: Array) -> Array:
    """The chosen nodes of a betting tree, numbered anew, with what each seat wins at an ending."""
    nodes = tree[chosen]
    steps = np.zeros(len(nodes), range_walk.STEP)
    steps["seat"] = nodes["seat"]
    steps["count"] = nodes["count"]
    chosen_before = np.append(0, chosen.cumsum())  # [node of the tree]
    steps["first"] = chosen_before[nodes["first"]]

    # What one seat has put in beyond the other goes back to it.
    spent = nodes["spent"][:, :2]
    risk = spent.min(axis=1, keepdims=True)
    prize = nodes["pot"][:, None] - spent.sum(axis=1, keepdims=True) + 2 * risk
    steps["swing"] = np.where(nodes["folded"], 0, prize[:, 0] / 2)
    steps["base"] = prize * _POT_SHARES[nodes["folded"]] - risk
    return steps


def _stage(steps: Array, portals: Array, hands: Array, ties: Array, weights: Array) -> Stage:
    board_count, slots = hands.shape
    return Stage(
        steps=steps,
        endings=np.flatnonzero(steps["seat"] == TERMINAL),
        portals=portals,
        hands=hands,
        ties=ties,
        weights=weights.astype(np.float32),
        regrets=np.zeros((board_count, len(steps), slots), np.float32),
        average=np.zeros((board_count, len(steps), slots), np.float32),
    )


def _space(stage: Stage) -> Space:
    _, nodes, slots = stage.regrets.shape
    return Space(vectors=np.zeros((nodes, slots), np.float32), sources=np.zeros(nodes, np.int64))
