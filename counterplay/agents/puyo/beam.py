"""`beam`: a chain builder that races to the earliest chain that buries the opponent.

Without `offset`, which it ignores, the first deadly chain usually wins. For each of a few sampled
futures, a beam search grows the most promising fields, with the nuisance that is on its way falling
on them on time. A first move is worth the best chain that follows from it, by how deadly and how
early that is, averaged over the futures.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from counterplay.core.agent import Agent, certain, require_game
from counterplay.core.capabilities import Capabilities
from counterplay.core.game import Game
from counterplay.core.view import View
from counterplay.envs.puyo import field as fields
from counterplay.envs.puyo import rules as puyo
from counterplay.envs.puyo.field import (
    DEATH_COLUMN,
    DEATH_HEIGHT,
    MOST_FALLING,
    POINTS_PER_NUISANCE,
    WIDTH,
    Field,
)
from counterplay.envs.puyo.game import Puyo
from counterplay.kernels import rng
from counterplay.kernels.bits import lowest_bit, popcount
from counterplay.kernels.hashing import VACANT, combine, new_table, place_of
from counterplay.kernels.jit import Array, Record, kernel
from counterplay.support.options import Range

_NEVER = 1 << 20  # as a turn
_ATTACK = 3  # a chain this long ends a line of search
_LONG_CHAIN = 4  # links
_SPARE = 1.1  # a chain gains promise up to this multiple of a deadly amount

# What a line of play is worth, where a deadly chain that lands at once is worth 1.
_PER_TURN_SURVIVED = 1e-4
_PER_NUISANCE = 0.0005  # deadly or not,
_COUNTED_NUISANCE = 90  # up to so many
_REACHING_HORIZON = 0.01
_PER_PROMISE = 1e-4  # at the horizon
_TIE_BREAK = 1e-9
# What is left of a chain's worth if we are buried too: no sooner than it kills, or sooner.
_BURIED_LATER = 0.3
_BURIED_FIRST = 0.02
_LOST_PER_ROW = 0.01  # of that worth, for each puyo above one that it leaves in the third column

NODE = np.dtype(
    [
        ("field", "i8", (3,)),
        ("turns", "i8"),  # the turns that are over when it can place again
        ("landed", "i8"),  # the nuisance that has fallen on it since the root
        ("points", "i8"),  # scored since the root, with the root's remainder
        ("first_moves", "i8"),  # a bit for each that leads here
        ("promise", "f8"),  # what the beam ranks it by
    ]
)


class Weights(NamedTuple):
    """Tuned for the earliest deadly chain, and checked in self-play."""

    # The promise of a field, in units of the square root of its best chain's score.
    missing: float = 6.8  # each puyo that it takes to set that chain off
    contact: float = 2.0  # each two puyos of one colour that touch
    triple: float = 0.8  # each puyo that touches two of its colour
    danger: float = 0.22  # the squared height of the third column, above two
    bump: float = 0.09  # the squared steps between columns
    nuisance: float = 0.5  # each on the field
    delay: float = 3.3  # each turn spent waiting
    # The worth of a chain.
    patience: float = 0.965  # what is left of it for each turn until it lands
    steepness: float = 4.6  # the power of its share of a deadly amount
    hope: float = 0.72  # what is left of it if it is only a potential chain at the horizon
    short: float = 0.96  # and if it has fewer than four links, which leave less to spare


class Race(NamedTuple):
    """What the opponent has sent, and what it takes to bury them."""

    turns: int  # over, at the root
    ready: int  # the nuisance that can fall on us now
    pending: int  # the nuisance from a chain that is still running
    pending_falls: int  # the first turn in which that can fall
    deadly: float  # the nuisance still to send


class _Seen(NamedTuple):
    """A hash table of the children made so far, so that equal ones are merged."""

    keys: Array  # [place]
    children: Array  # [place]: the number of the child with that key


@kernel
def _best_trigger(
    rules: puyo.PuyoRules, field: Field, enough: float, cost: float
) -> tuple[int, int, int]:
    """The best chain that one or two more puyos of a colour set off: (links, score, puyos)."""
    best = (0, 0, 0)
    best_merit = 0.0
    free = fields.tops(field)
    for column in range(WIDTH):
        cell = free & (fields.COLUMN << (fields.STRIDE * column)) & fields.VISIBLE
        cell_above = (cell << 1) & fields.VISIBLE
        near = fields.beside(cell | cell_above)
        for colour in range(fields.COLOURS):
            if not near & fields.cells_of(field, colour):
                continue
            trial = fields.with_puyo(field, column, colour)
            added = 1
            if not fields.clearing(trial):
                trial = fields.with_puyo(trial, column, colour)
                added = 2
            _, links, score = fields.resolved(trial, rules.scoring)
            merit = math.sqrt(min(score, enough)) - cost * added
            if merit > best_merit:
                best = (links, score, added)
                best_merit = merit
    return best


@kernel(inline=True)
def _shape(field: Field, weights: Weights) -> float:
    """The part of a field's promise that comes from how its puyos lie."""
    up, right = fields.contacts(field)
    value = weights.contact * (popcount(up) + popcount(right))
    value += weights.triple * popcount(fields.touching_two(up, right))
    value -= weights.danger * max(fields.height(field, DEATH_COLUMN) - 2, 0) ** 2
    value -= weights.nuisance * popcount(fields.cells_of(field, fields.NUISANCE))
    for column in range(WIDTH - 1):
        step = fields.height(field, column) - fields.height(field, column + 1)
        value -= weights.bump * step**2
    return value


@kernel(inline=True)
def _due(race: Race, turn: int, landed: int) -> int:
    """The nuisance that is ready to fall in a turn."""
    return race.ready + (race.pending if turn >= race.pending_falls else 0) - landed


@kernel
def _burial(race: Race, field: Field, turns: int, landed: int) -> int:
    """The turn in which the nuisance that is on its way would bury a field left as it is."""
    while landed < race.ready + race.pending and not fields.is_buried(field):
        turns += 1
        field, more = fields.with_nuisance(field, _due(race, turns, landed), turns)
        landed += more
        if not more and turns >= race.pending_falls:
            break
    return turns if fields.is_buried(field) else _NEVER


@kernel(inline=True)
def _worth(race: Race, weights: Weights, points: int, lands: int, burial: int) -> float:
    """What it is worth to send these points, if they begin to fall in the turn `lands`."""
    sent = points / POINTS_PER_NUISANCE
    share = min(sent / race.deadly, 1.0) ** weights.steepness
    share += _PER_NUISANCE * min(sent, _COUNTED_NUISANCE)
    worth = share * weights.patience ** (lands - race.turns)
    kills = lands + 1 if race.deadly > MOST_FALLING else lands  # the turn in which it does
    if burial == _NEVER or (burial > kills and sent >= race.deadly):
        return worth
    return worth * (_BURIED_LATER if burial >= kills else _BURIED_FIRST)


@kernel(inline=True)
def _credit(worths: Array, first_moves: int, worth: float) -> None:
    """Raise each of these first moves to at least this worth."""
    while first_moves:
        move = lowest_bit(first_moves)
        worths[move] = max(worths[move], worth)
        first_moves &= first_moves - 1


@kernel
def _expand(
    rules: puyo.PuyoRules,
    race: Race,
    weights: Weights,
    beam: Array,
    pair: int,
    children: Array,
    seen: _Seen,
    worths: Array,
) -> int:
    """Place a pair in every way on every field, and return the number of different children.

    Attacks are credited to `worths`, by first move.
    """
    seen.keys[:] = VACANT
    count = 0
    for parent in beam:
        before = fields.load(parent.field)
        actions = fields.fitting(before) & fields.different(pair)  # a bit for each
        while actions:
            action = lowest_bit(actions)
            actions &= actions - 1
            first_moves = parent.first_moves or (1 << action)  # the root has none

            # Place the pair, run its chain, and let the nuisance that is due fall.
            placed = fields.with_pair(before, action, pair)
            field, links, score = fields.resolved(placed, rules.scoring)
            turns = parent.turns + (links + 2 if links else 1)
            points = parent.points + score
            landed = parent.landed
            due = _due(race, turns, landed)
            if due:
                field, more = fields.with_nuisance(field, due, turns)
                landed += more

            # Credit the survival and the attack.
            is_buried = fields.is_buried(field)
            last_alive = turns - 1 if is_buried else turns
            worth = _PER_TURN_SURVIVED * (min(last_alive, rules.max_turns) - race.turns)
            if links and turns < rules.max_turns:
                burial = _burial(race, field, turns, landed)
                worth += _worth(race, weights, points, turns + 1, burial)
                worth *= 1.0 if links >= _LONG_CHAIN else weights.short
                worth *= 1 - _LOST_PER_ROW * max(fields.height(field, DEATH_COLUMN) - 1, 0)
            _credit(worths, first_moves, worth)
            if links >= _ATTACK or is_buried:
                continue

            # Keep the child, unless an equal one is there.
            key = combine(combine(combine(turns, field.low), field.high), field.coloured)
            place = place_of(seen.keys, key)
            if seen.keys[place] == VACANT:
                seen.keys[place] = key
                seen.children[place] = count
                child = children[count]
                fields.store(child.field, field)
                child.turns = turns
                child.landed = landed
                child.points = points
                child.first_moves = 0
                count += 1
            children[seen.children[place]].first_moves |= first_moves
    return count


@kernel
def _assess(
    rules: puyo.PuyoRules, race: Race, weights: Weights, nodes: Array, last: bool, worths: Array
) -> None:
    """Set each node's promise. At the horizon, credit the chain that it could still fire."""
    enough = _SPARE * race.deadly * POINTS_PER_NUISANCE
    for node in nodes:
        field = fields.load(node.field)
        links, score, missing = _best_trigger(rules, field, enough, weights.missing)
        node.promise = math.sqrt(min(score, enough)) - weights.missing * missing
        node.promise += _shape(field, weights) - weights.delay * (node.turns - race.turns)
        if last:
            burial = _burial(race, field, node.turns, node.landed)
            lands = node.turns + missing + links + 2
            hope = weights.hope * _worth(race, weights, node.points + score, lands, burial)
            worth = hope + _REACHING_HORIZON + _PER_PROMISE * node.promise
            _credit(worths, node.first_moves, worth)


class Beam(Agent):
    """Puyo: a chain builder that searches sampled futures, and fires in time.

    Args:
        game: A game of Puyo.
        depth: How many pairs it looks ahead.
        width: How many fields it keeps after each pair.
        samples: How many futures it draws for the pairs that it cannot see yet.

    Example:
        >>> cp.match("puyo", ["beam:depth=4,width=20,samples=2", "random"], games=2).mean
        [1.0, -1.0]
    """

    weights = Weights()

    def __init__(
        self,
        game: Game,
        depth: Annotated[int, Range(1, 30)] = 6,
        width: Annotated[int, Range(1, 20_000)] = 200,
        samples: Annotated[int, Range(1, 100)] = 6,
    ) -> None:
        super().__init__(require_game("beam", game, Puyo))
        self.depth = depth
        self.width = width
        self.samples = samples

    def _declared(self) -> Capabilities:
        return super()._declared()._replace(searches=True, interleaves=True)

    def warm_up(self) -> None:
        if view := self.first_view():
            Beam(self.game, depth=3, width=1, samples=1).act(view)

    def policy(self, view: View) -> Array:
        return certain(view, self.act(view))

    def act(self, view: View) -> int:
        self.check(view)
        state = view.data()[0]
        seat = view.seat
        if state["wait"][seat]:
            return puyo.PASS
        race = self._race(state, seat)
        root = np.zeros(1, NODE)
        root["field"] = state["field"][seat]
        root["turns"] = state["turns"]
        root["points"] = state["remainder"][seat]

        # The pairs that are shown are the same in every future, so they are searched once.
        known = puyo.shown_pairs(state, seat)[: self.depth]
        shared = np.zeros(self.game.num_actions)
        beam = self._search(race, root, known, last=len(known) == self.depth, worths=shared)

        unknown = range(int(state["drawn"]), int(state["placed"][seat]) + self.depth)
        total = np.zeros(self.game.num_actions)
        for _ in range(self.samples if self.game.has_chance else 1):
            future = [puyo.future_pair(self.game.rules, index, self.stream) for index in unknown]
            worths = shared.copy()
            self._search(race, beam, future, last=True, worths=worths)
            total += worths

        # Ties go at random, or two copies of this player would mirror each other to a draw.
        total += [_TIE_BREAK * rng.uniform(self.stream) for _ in total]
        return int(np.where(view.action_mask, total, -1).argmax())

    def _search(
        self, race: Race, beam: Array, pairs: list[int], last: bool, worths: Array
    ) -> Array:
        """The beam after these pairs, which end at the horizon if they are the `last`.

        What it finds on the way is credited to `worths`, by first move.
        """
        rules = self.game.rules
        room = self.width * fields.PLACEMENTS
        children = np.empty(room, NODE)
        keys = new_table(room)
        seen = _Seen(keys, children=np.empty_like(keys))
        for placed, pair in enumerate(pairs, 1):
            count = _expand(rules, race, self.weights, beam, pair, children, seen, worths)
            nodes = children[:count]
            at_horizon = last and placed == len(pairs)
            _assess(rules, race, self.weights, nodes, at_horizon, worths)
            if not count:
                return nodes
            kept = min(count, self.width)
            beam = nodes[np.argpartition(-nodes["promise"], kept - 1)[:kept]]
        return beam

    def _race(self, state: Record, seat: int) -> Race:
        other = 1 - seat
        turns = int(state["turns"])
        theirs = fields.load(state["field"][other])
        # They can clear their colours away before our nuisance lands, but hardly what is buried.
        column = fields.cells_of(theirs, fields.NUISANCE) >> (fields.STRIDE * DEATH_COLUMN)
        stuck = (column & fields.COLUMN).bit_length()
        sent = int(state["ready"][other] + state["pending"][other])
        return Race(
            turns=turns,
            ready=int(state["ready"][seat]),
            pending=int(state["pending"][seat]),
            pending_falls=turns + int(state["wait"][other]) + 1,
            deadly=max(WIDTH * (DEATH_HEIGHT - stuck) - sent, WIDTH),
        )


class Rush(Beam):
    """Puyo: fires a small chain as early as it can, to bury a long one before it is finished.

    Args:
        game: A game of Puyo.
        nuisance: How much it sets out to send.

    Example:
        >>> cp.match("puyo", ["rush", "random"], games=2).mean
        [1.0, -1.0]
    """

    def __init__(self, game: Game, nuisance: Annotated[int, Range(1, 100)] = 12) -> None:
        super().__init__(game, depth=4, width=20, samples=2)
        self._nuisance = nuisance

    def _race(self, state: Record, seat: int) -> Race:
        race = super()._race(state, seat)
        return race._replace(deadly=min(race.deadly, self._nuisance))
