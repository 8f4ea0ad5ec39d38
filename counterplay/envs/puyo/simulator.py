"""A chain simulator for users."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from counterplay.envs.puyo import field as fields
from counterplay.envs.puyo import lookahead, notation
from counterplay.envs.puyo.field import HEIGHT
from counterplay.envs.puyo.notation import Rows
from counterplay.support.options import checked

Scoring = Literal["original", "tsu"]


class Resolution(NamedTuple):
    """What happens to a field as its groups clear.

    Attributes:
        chains: How many times something cleared, which is the length of the chain.
        score: The chain's points. Every 70 send one nuisance puyo.
        after: The field that is left, in as many rows as were given.

    Example:
        >>> cp.envs.puyo.resolve(["RRRRG."])
        Resolution(chains=1, score=40, after=['....G.'])
    """

    chains: int
    score: int
    after: list[str]


class Chain(NamedTuple):
    """The best chain that a field can fire with some pairs.

    Attributes:
        chains: Its length; 0 if nothing can be cleared.
        score: Its points.
        moves: The placement of each pair, up to the one that fires it.

    Example:
        >>> cp.envs.puyo.best_chain("RR....", "RR")
        Chain(chains=1, score=40, moves=['1R'])
    """

    chains: int
    score: int
    moves: list[str]


def _table_of(scoring: Scoring) -> int:
    return fields.SCORINGS.index(checked("scoring", scoring, Scoring))


def resolve(rows: Rows, scoring: Scoring = "original") -> Resolution:
    """Clear a field's groups of four or more, and let the rest fall, until no group is left.

    Args:
        rows: Up to 9 rows of 6 cells, top first, as a list or as the lines of one text: R, G, B, Y
            or P for a colour, O for nuisance, and a dot for an empty cell.
        scoring: "original", or "tsu", in which long chains score less.

    Returns:
        A `Resolution`, with `chains`, `score` and `after`.

    Example:
        >>> chain = cp.envs.puyo.resolve(["G.....", "RGG...", "RRRGB."])
        >>> chain.chains, chain.score
        (2, 360)
        >>> chain.after
        ['......', '......', '....B.']
    """
    rows = notation.tidy_rows(rows)
    purple = notation.purple_as(*rows)
    after, chains, score = fields.resolved(notation.parse_field(rows, purple), _table_of(scoring))
    left = notation.rows_of(after)[HEIGHT - len(rows) :]
    return Resolution(chains, score, [row.replace(purple, notation.PURPLE) for row in left])


def best_chain(rows: Rows, pairs: str | Sequence[str], scoring: Scoring = "original") -> Chain:
    """Find the chain with the most points, by trying every placement of every pair.

    Smaller clearings on the way are allowed, but no placement that loses the game. Of equal
    chains, it takes the one that needs the fewest pairs.

    Args:
        rows: The field, as for `resolve`.
        pairs: Up to 6, in their order, such as "RG BB". Each more takes 22 times as long.
        scoring: "original" or "tsu".

    Returns:
        A `Chain`, with `chains`, `score` and the `moves` that fire it.

    Example:
        >>> cp.envs.puyo.best_chain(".GB.../.RGB../.RGB../.RGB..", "YY YR")
        Chain(chains=3, score=1000, moves=['1R', '2L'])
    """
    rows = notation.tidy_rows(rows)
    pairs = notation.tidy_pairs(pairs, lookahead.MOST_PAIRS)
    purple = notation.purple_as(*rows, *pairs)
    field = notation.playable_field(rows, purple)
    numbers = np.array([notation.parse_pair(pair, purple) for pair in pairs], np.int64)
    line = np.zeros(lookahead.MOST_PAIRS, np.int64)
    links, score, length = lookahead.best_line(field, numbers, _table_of(scoring), line)
    return Chain(links, score, [notation.ACTION_NAMES[action] for action in line[:length]])
