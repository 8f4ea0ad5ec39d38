"""What can be worked out from an observation: the shape of fields, and the chains they hold.

Clues are measurements, with no opinion of what is good. None tells one colour from another, except
in breaking ties. The shipped network was trained on them as they are, so a change needs a new one.

Each is divided by a number that brings its usual values near 1. Only the network reads them, so
their places have no names. They come in these parts:

    of a position    for each side: shape, triggers for one pair, triggers for two, counts; the turn
    of an action     what it fires; then the shape and the triggers of the field that it leaves
"""

import math

import numpy as np

from counterplay.envs.puyo import field as fields
from counterplay.envs.puyo import rules as puyo
from counterplay.envs.puyo import triggers
from counterplay.envs.puyo.field import COLOURS, STRIDE, WIDTH, Field
from counterplay.envs.puyo.observed import field_in, pair_in
from counterplay.kernels.bits import lowest_bit, popcount
from counterplay.kernels.jit import Array, kernel
from counterplay.kernels.memory import scratch, window

# How many numbers each part writes.
_SHAPE = 18
_TRIGGERS = 18
_COUNTS = 8
_FIRED = 4
_FIELD = _SHAPE + _TRIGGERS
_SIDE = _FIELD + _TRIGGERS + _COUNTS
OF_POSITION = 2 * _SIDE + 1
OF_ACTION = _FIRED + _FIELD

_KINDS = 5  # of trigger
# The shifts to cells that do not touch a puyo, but will if something between them clears.
_NEARBY = (2, 3, STRIDE - 2, STRIDE - 1, STRIDE + 1, STRIDE + 2)


@kernel
def _shape(field: Field, out: Array) -> None:
    """The heights of the columns, and how well the colours lie together."""
    for column in range(WIDTH):
        out[column] = fields.height(field, column) / 5

    up, right = fields.contacts(field)
    touching = up | (up << 1) | right | (right << STRIDE)
    rest = out[WIDTH:]
    rest[0] = popcount(up) / 5
    rest[1] = popcount(right) / 5
    rest[2] = popcount(fields.touching_two(up, right)) / 3
    rest[3] = fields.is_buried(field)
    rest[4] = popcount(field.coloured & ~touching) / 5
    rest[5] = popcount(fields.cells_of(field, fields.NUISANCE)) / 10
    for index, shift in enumerate(_NEARBY):
        rest[6 + index] = popcount(fields.alike(field, shift)) / 3


@kernel(inline=True)
def _size(score: int) -> float:
    """The nuisance that a score sends, on a scale that flattens out."""
    return math.sqrt(min(score / fields.POINTS_PER_NUISANCE, 2 * puyo.NUISANCE_CAP)) / 4


@kernel(inline=True)
def _supply(pair: int) -> int:
    """Four bits for each colour, which count the pair's puyos of it."""
    return (1 << 4 * (pair >> 2)) + (1 << 4 * (pair & 3))


@kernel
def _triggers(field: Field, scoring: int, supply: int, out: Array) -> None:
    """The best chains that triggers would set off.

    There are five kinds: triggers of one puyo, and of up to two; and those for which the `supply`
    lacks none, up to one, and up to two. After the best of each kind comes what the best of all is
    like.
    """
    scores = scratch(_KINDS, np.int64)  # [kind]: the best score
    lengths = scratch(_KINDS, np.int64)  # [kind]: the most links
    scores[:] = 0
    lengths[:] = 0
    best_merit = 0
    after_best = field
    long_chains = 0  # how many triggers set off more than one link

    for column in range(WIDTH):
        site = triggers.site_in(field, column)
        for colour in range(COLOURS):
            trial, added, first_link = triggers.tried(field, site, colour)
            if not first_link:
                continue

            after, links, score = fields.resolved(trial, scoring)
            lacking = added - ((supply >> 4 * colour) & 15)
            kinds = (added == 1, added <= 2, lacking <= 0, lacking <= 1, lacking <= 2)
            for kind, fits in enumerate(kinds):  # `fits` counts as 1 or 0, to spare branches
                scores[kind] = max(scores[kind], score * fits)
                lengths[kind] = max(lengths[kind], links * fits)
            long_chains += links > 1
            merit = score - added  # of equal scores, the shorter trigger is the better
            if merit > best_merit:
                best_merit = merit
                after_best = after
                out[10] = links / 3
                out[11] = _size(score)
                out[12] = added / 2
                out[13] = fields.height(field, column) / 5

    for kind in range(_KINDS):
        out[2 * kind] = lengths[kind] / 3
        out[2 * kind + 1] = _size(scores[kind])

    # What the best of all leaves behind.
    up, right = fields.contacts(after_best)
    out[14] = popcount(fields.touching_two(up, right)) / 2
    out[15] = popcount(up | right) / 4
    out[16] = fields.height(after_best, fields.DEATH_COLUMN) / 5
    out[17] = long_chains / 3


@kernel
def _counts(planes: Array, side: int, field: Field, out: Array) -> None:
    """The nuisance that threatens a side, and its wait."""
    first_plane = puyo.COUNT_PLANES + puyo.PER_SIDES_COUNTS * side
    ready = planes[first_plane + puyo.READY, 0, 0]
    pending = planes[first_plane + puyo.PENDING, 0, 0]
    wait = planes[first_plane + puyo.WAIT, 0, 0] * (fields.LONGEST_CHAIN + 1)
    rows = (ready + pending) * puyo.NUISANCE_CAP / WIDTH  # that all this nuisance would fill
    out[0] = 2 * ready
    out[1] = 2 * pending
    out[2] = min(10 * ready, 1)
    out[3] = min(rows, 1)
    out[4] = wait / 3
    out[5] = min(wait, 1)
    out[6] = min(wait / 2, 1)
    height_after = fields.height(field, fields.DEATH_COLUMN) + rows
    out[7] = min(max(height_after - 6, 0), 3) / 2  # how near that is to death


@kernel
def _actions(field: Field, scoring: int, pair: int, following: int, out: Array) -> None:
    """Write out[action, clue] for each different placement of the pair."""
    placements = fields.fitting(field) & fields.different(pair)
    while placements:
        action = lowest_bit(placements)
        placements &= placements - 1
        after, links, score = fields.resolved(fields.with_pair(field, action, pair), scoring)
        own = out[action]
        own[0] = 1  # the action has clues
        own[1] = links > 0
        own[2] = links / 3
        own[3] = _size(score)
        _shape(after, window(own, _FIRED, _SHAPE))
        _triggers(after, scoring, _supply(following), window(own, _FIRED + _SHAPE, _TRIGGERS))


@kernel
def fill(scoring: int, observations: Array, of_positions: Array, of_actions: Array) -> None:
    """Write into zeros: of_positions[observation, clue], of_actions[observation, action, clue]."""
    for index, planes in enumerate(observations):
        of_positions[index, -1] = planes[puyo.TURN_PLANE, 0, 0]
        for side in range(2):
            field = field_in(planes, side)
            pair = pair_in(planes, side, 0)
            following = pair_in(planes, side, 1)
            both = _supply(pair) + _supply(following)

            out = window(of_positions[index], _SIDE * side, _SIDE)
            _shape(field, window(out, 0, _SHAPE))
            _triggers(field, scoring, _supply(pair), window(out, _SHAPE, _TRIGGERS))
            _triggers(field, scoring, both, window(out, _FIELD, _TRIGGERS))
            _counts(planes, side, field, window(out, _FIELD + _TRIGGERS, _COUNTS))
            if side == 0:
                _actions(field, scoring, pair, following, of_actions[index])
