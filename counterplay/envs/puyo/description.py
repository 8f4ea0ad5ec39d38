"""What Puyo tells a compiled network about a side: its field, the chains in it, and its danger.

The shipped network was trained on these words as they are, so a change needs a new one. None tells
one colour from another, except in breaking ties. `triggers.py` says what a trigger is.
"""

from typing import NamedTuple

import numpy as np

from counterplay.core.contract import implements
from counterplay.core.encoding import AS_IT_IS
from counterplay.envs.puyo import field as fields
from counterplay.envs.puyo import rules as puyo
from counterplay.envs.puyo import triggers
from counterplay.envs.puyo.field import CELLS, COLOURS, STRIDE, VISIBLE, WIDTH, Field
from counterplay.envs.puyo.rules import PASS, PuyoRules
from counterplay.kernels.bits import lowest_bit, popcount
from counterplay.kernels.jit import Array, Record, kernel
from counterplay.kernels.memory import scratch

# The words. The first are planes of the field.
_TOPS, _NUISANCE, _TRIPLES, _FOR_PAIR, _FOR_NEXT_PAIR, _FIRST_LINK, _TOPS_AFTER = range(7)
_LINKS_BY_COLUMN = 7  # in each column, a bit for the length of its best trigger's chain
_LINKS = 8  # for each kind of chain, 8 bits for its length
_SENT = 9  # and 16 for the nuisance that it sends, in two words
_NUISANCE_COUNTS, _TIMES = 11, 12  # each has four numbers, of 16 bits
_ALIKE = 13  # for each of these shifts, the plane of puyos that have their own colour there
_SHIFTS = (1, 2, 3, STRIDE - 2, STRIDE - 1, STRIDE, STRIDE + 1, STRIDE + 2, 2 * STRIDE)
WORDS = _ALIKE + len(_SHIFTS)

# The kinds of chain. The first three are the best with triggers of up to one, two and three puyos.
_IN_SIGHT = 3  # with a trigger whose puyos are all in the pairs that the side can see
_NEARLY = 4  # with one that lacks at most one of them
_OTHER_COLOUR = 5  # with any trigger but those of the best one's colour
_AT_ONCE = 6  # with any placement of the side's pair
_FIRED = 7  # by the action
_KINDS = 8

_WITH_OFFSET = 2  # the bit that says so; the network is not told of `all_clear`
_NO_PAIR = -1
_LAST_LEVEL = 15
# [nuisance]: its level. These are fine where one row decides a game.
_STEPS = [1, 4, 9, 14, 20, 26, 32, 38, 44, 52, 66, 90, 140, 220, 360]
_LEVEL_OF = np.searchsorted(_STEPS, np.arange(_STEPS[-1] + 1), side="right")


class _Pairs(NamedTuple):
    current: int
    following: int  # or _NO_PAIR


@kernel(inline=True)
def _level(nuisance: int) -> int:
    return int(_LEVEL_OF[min(max(nuisance, 0), len(_LEVEL_OF) - 1)])


@kernel(inline=True)
def _four(first: int, second: int, third: int, fourth: int) -> int:
    """A word with one of 16 bits set for each number."""
    word = 0
    for place, number in enumerate((first, second, third, fourth)):
        word |= 1 << (16 * place + min(max(number, 0), _LAST_LEVEL))
    return word


@kernel(inline=True)
def _held(pair: int, colour: int) -> int:
    """How many puyos of a colour the pair has."""
    return 0 if pair == _NO_PAIR else int(pair >> 2 == colour) + int(pair & 3 == colour)


@kernel(inline=True)
def _cells_for(field: Field, pair: int) -> int:
    """The puyos of the pair's colours that it could touch."""
    if pair == _NO_PAIR:
        return 0
    free = fields.tops(field) & VISIBLE
    colours = fields.cells_of(field, pair >> 2) | fields.cells_of(field, pair & 3)
    return colours & fields.beside(free | (free << 1) & VISIBLE)


@kernel(inline=True)
def _chain(links: int, score: int) -> int:
    """As one number, which is greater for more points. Its lowest four bits are the links."""
    return score << 4 | links


@kernel(inline=True)
def _try_triggers(field: Field, scoring: int, pairs: _Pairs, chains: Array, words: Array) -> None:
    """Fill `chains[kind]` for the kinds that have triggers, and the words about the best one."""
    by_colour = scratch(COLOURS, np.int64)
    by_colour[:] = 0
    best_merit = 0
    for column in range(WIDTH):
        site = triggers.site_in(field, column)
        most_links = 0
        for colour in range(COLOURS):
            trial, added, first_link = triggers.tried(field, site, colour)
            if not first_link:
                continue

            after, links, score = fields.resolved(trial, scoring)
            chain = _chain(links, score)
            lacking = added - _held(pairs.current, colour) - _held(pairs.following, colour)
            for kind, fits in enumerate(
                (added <= 1, added <= 2, added <= 3, lacking <= 0, lacking <= 1)
            ):
                chains[kind] = max(chains[kind], chain * fits)  # which spares a branch
            by_colour[colour] = max(by_colour[colour], chain)
            most_links = max(most_links, links)
            if score - added > best_merit:
                best_merit = score - added
                words[_FIRST_LINK] = first_link
                words[_TOPS_AFTER] = fields.tops(after)
        words[_LINKS_BY_COLUMN] |= 1 << (STRIDE * column + min(most_links, STRIDE - 1))

    by_colour[by_colour.argmax()] = 0
    chains[_OTHER_COLOUR] = by_colour[by_colour.argmax()]


@kernel(inline=True)
def _best_at_once(field: Field, scoring: int, pair: int) -> int:
    best = 0
    placements = fields.fitting(field) & fields.different(pair)
    while placements:
        placed = fields.with_pair(field, lowest_bit(placements), pair)
        placements &= placements - 1
        _, links, score = fields.resolved(placed, scoring)
        best = max(best, _chain(links, score))
    return best


@kernel
def _describe_field(field: Field, scoring: int, pairs: _Pairs, fired: int, words: Array) -> None:
    up, right = fields.contacts(field)
    words[_TOPS] = fields.tops(field)
    words[_NUISANCE] = fields.cells_of(field, fields.NUISANCE)
    words[_TRIPLES] = fields.touching_two(up, right)
    words[_FOR_PAIR] = _cells_for(field, pairs.current)
    words[_FOR_NEXT_PAIR] = _cells_for(field, pairs.following)
    for index, shift in enumerate(_SHIFTS):
        words[_ALIKE + index] = fields.alike(field, shift)

    chains = scratch(_KINDS, np.int64)
    chains[:] = 0
    _try_triggers(field, scoring, pairs, chains, words)
    chains[_AT_ONCE] = _best_at_once(field, scoring, pairs.current)
    chains[_FIRED] = fired
    for kind in range(_KINDS):
        score, links = divmod(chains[kind], 16)
        level = _level(score // fields.POINTS_PER_NUISANCE)
        words[_LINKS] |= 1 << (8 * kind + min(links, 7))
        words[_SENT + kind // 4] |= 1 << (16 * (kind % 4) + level)


@kernel(inline=True)
def _describe_danger(
    rules: PuyoRules, state: Record, seat: int, field: Field, words: Array
) -> None:
    ready = int(state.ready[seat])
    coming = ready + state.pending[seat]
    height = fields.height(field, fields.DEATH_COLUMN)
    height_after = height + coming // WIDTH
    rule_bit = _WITH_OFFSET if rules.offset else 0
    words[_NUISANCE_COUNTS] = _four(_level(ready), _level(coming), height_after, rule_bit)
    # Pending nuisance becomes ready when its sender's wait is over, and falls on the next turn.
    turns_until_it_falls = 0 if coming == 0 else 1 if ready else state.wait[1 - seat] + 2
    puyos = popcount(field.coloured)
    words[_TIMES] = _four(
        state.wait[seat], turns_until_it_falls, rules.max_turns - state.turns, puyos // 3
    )


@implements(PuyoRules)
def describe(rules: PuyoRules, state: Record, seat: int, action: int, words: Array) -> None:
    """The state may come from a file, so nothing in it is trusted as an index."""
    low, high, coloured = fields.load(state.field[seat])
    field = Field(low & CELLS, high & CELLS, coloured & CELLS)
    current = puyo.pair_of(state, seat, 0)
    following = puyo.pair_of(state, seat, 1)
    words[:] = 0
    if action == AS_IT_IS:
        _describe_field(field, rules.scoring, _Pairs(current, following), 0, words)
        _describe_danger(rules, state, seat, field, words)
    elif action != PASS:
        after, links, score = fields.resolved(
            fields.with_pair(field, action, current), rules.scoring
        )
        fired = _chain(links, score)
        _describe_field(after, rules.scoring, _Pairs(following, _NO_PAIR), fired, words)
