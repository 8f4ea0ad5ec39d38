"""Depth-limited search of one betting round, as in Pluribus (Brown and Sandholm 2019)."""

import math
from collections.abc import Callable

import numpy as np

from counterplay.agents.cfr import sampling
from counterplay.agents.holdem.betting_tree import LEAF, MAX_DEPTH, betting_tree, child_by
from counterplay.agents.holdem.blueprints import abstract_game, continuations
from counterplay.agents.holdem.blueprints.abstract_game import AbstractRules, Deal
from counterplay.agents.holdem.blueprints.blueprint import Blueprint
from counterplay.agents.holdem.blueprints.buckets import buckets_on, first_bucket, rows_by_round
from counterplay.agents.holdem.blueprints.unfolding import unfolded
from counterplay.agents.holdem.ranges.position import Position
from counterplay.agents.holdem.reach import unblocked
from counterplay.envs.holdem.betting import HoldemRules
from counterplay.envs.holdem.cards import HANDS
from counterplay.kernels.jit import Array

FLOOR = 0.02  # of any action's probability, in reading a range: others may not play as we would
_LEAST = 1e-3  # weight of any hand, so that dealing never stalls
_RAISES = 3  # in a round, after which the tree has only all-in
_LONGEST_PATH = 20  # in a round with more actions, the search starts so many back
_WARM_VISITS = 10.0  # the weight of the blueprint's play, from which a search starts
_BATCHES = 40  # into which the traversals are split
_READING_PART = 3  # one traversal in so many goes to reading the round's actions so far
_LEAST_KEPT = 0.25  # of the likeliest action's probability; less is mostly the noise of sampling

RangesAt = Callable[[Position], Array]  # [seat, hand]


def _greatest_swing(rules: HoldemRules, position: Position) -> float:
    """In big blinds: from the mover losing the most to another seat, to winning as much from it."""
    deepest_other = max(rules.stacks[seat] for seat in position.live_seats if seat != position.seat)
    at_stake = min(rules.stacks[position.seat], deepest_other, rules.most)
    return 2 * at_stake / rules.big_blind


class _Round:
    """The tables of one search."""

    def __init__(self, blueprint: Blueprint, position: Position, ranges_at: RangesAt) -> None:
        game = blueprint.game
        guide = blueprint.guide
        self._stream = np.array([position.state["key"] ^ np.uint64(position.board)])

        # The tree runs from the start of the round, and has the actions that were really played.
        start = position.before(max(len(position.start_of_round()), len(position) - _LONGEST_PATH))
        self.path = position.line.actions[len(start) :].tolist()
        menu = blueprint.abstraction._replace(cap=_RAISES).menu(one_round=True)
        self.nodes = betting_tree(game.rules, start.line.states[-1:], menu, self.path)

        self.ranges = ranges_at(start)
        self.ranges /= self.ranges.max(axis=1, keepdims=True)
        self.ranges += _LEAST * unblocked(position.board)
        self.buckets = buckets_on(guide.buckets, np.array([position.board]), np.arange(HANDS))[0]

        first = first_bucket(guide.buckets, position.board)
        count = int(rows_by_round(blueprint.abstraction.buckets)[position.round])
        rows = self._number_rows(game.num_players, count)
        self.nodes["row"] -= first  # so that the table needs no rows for other boards
        width = max(int(self.nodes["count"].max()), continuations.CONTINUATIONS)
        self.regrets = np.zeros((rows, width), np.float32)
        self.average = np.zeros((rows, width), np.float32)
        self._table = sampling.dense_table(self.regrets, self.average, abstract_game.STATE)
        self._stack = sampling.new_stack(abstract_game.STATE, MAX_DEPTH, width)

        abstract = AbstractRules(
            players=game.num_players,
            rounds=game.rules.rounds,
            big_blind=game.rules.big_blind,
            nodes=self.nodes,
            root=0,
            buckets=guide.buckets,
            deal=Deal(self.ranges, start.board),
        )
        tree = unfolded(game.rules, guide, start.line, self.nodes)
        self._rules = continuations.RoundRules(abstract, game.rules, guide, tree, first, count)
        swing = _greatest_swing(game.rules, position)
        continuations.warm_start(
            self._rules, _WARM_VISITS, position.seat, swing, self.regrets, self.average
        )

    def _number_rows(self, players: int, bucket_count: int) -> int:
        """Give each decision a row for each bucket. A leaf has a decision for each seat left."""
        nodes = self.nodes
        decisions = np.where(nodes["count"] > 0, 1, 0)
        is_leaf = nodes["seat"] == LEAF
        decisions[is_leaf] = players - np.bitwise_count(nodes["folded"][is_leaf])
        return abstract_game.number_rows(nodes, bucket_count * decisions)

    def run(self, root: int, traversals: int) -> None:
        """Learn below a node, for all the seats that are in the hand there."""
        rules = self._rules._replace(abstract=self._rules.abstract._replace(root=root))
        method = abstract_game.method_for(rules.abstract.players, linear=False)
        method = method._replace(seats=method.seats & ~int(self.nodes["folded"][root]))
        iterations = math.ceil(traversals / method.seats.bit_count())
        sampling.iterate(rules, self._table, self._stack, method, iterations, self._stream)

    def policy(self, table: Array, node: int) -> Array:
        """[hand, child]: in proportion to a table's positive entries at a node."""
        entries = table[self.nodes["row"][node] + self.buckets, : self.nodes["count"][node]]
        weights = np.maximum(entries, 0) + 1e-9  # so that a row of zeros plays uniformly
        return weights / weights.sum(axis=-1, keepdims=True)

    def follow_path(self) -> int:
        """Narrow the ranges by the round's actions so far, and return the present node."""
        node = 0
        for action in self.path:
            child = child_by(self.nodes, node, action)
            weights = self.ranges[self.nodes["seat"][node]]
            policy = self.policy(self.average, node)
            weights *= policy[:, child - self.nodes["first"][node]] + FLOOR
            weights /= weights.max()
            node = child
        self.ranges += _LEAST * unblocked(self._rules.abstract.deal.board)
        return node


def searched(
    blueprint: Blueprint, position: Position, ranges_at: RangesAt, traversals: int
) -> Array:
    """[hand, numbered action]. Its dice come from the position, so it always answers alike."""
    search = _Round(blueprint, position, ranges_at)

    # Solve from the start of the round, to learn what its actions say about each range.
    if search.path:
        for _ in range(_BATCHES):  # between which Ctrl-C is heard
            search.run(root=0, traversals=traversals // (_READING_PART * _BATCHES))
        traversals -= traversals // _READING_PART
    node = search.follow_path()

    weights = np.zeros((HANDS, search.nodes["count"][node]))
    for batch in range(_BATCHES):
        search.run(node, traversals // _BATCHES)
        weights += batch * search.policy(search.regrets, node)  # later batches count for more
    weights[weights < _LEAST_KEPT * weights.max(axis=1, keepdims=True)] = 0
    return position.by_number(search.nodes, node, weights / weights.sum(axis=1, keepdims=True))
