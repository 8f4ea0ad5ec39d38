"""Sorting all hands into buckets.

A river hand has a *level*, from its equity against a random hand. Flop and turn hands are clustered
by the distribution of the levels that they can reach, which tells draws from made hands. With
textures, each has its own clusters on the flop. Those also go by the distribution of the turn's
buckets, which tells how soon a hand will know its worth.

All of it is in whole numbers, so every machine builds the same tables, and blueprints need not
carry them.
"""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator

import numpy as np

from counterplay.agents.holdem import boards
from counterplay.agents.holdem.blueprints import clustering
from counterplay.agents.holdem.blueprints.buckets import (
    MAX_BUCKETS,
    Buckets,
    bucket_of,
    rows_by_round,
)
from counterplay.agents.holdem.blueprints.textures import TEXTURES, texture_of
from counterplay.agents.holdem.boards import RENAMED, BoardIndex
from counterplay.core import storage
from counterplay.core.contract import MAX_PLAYERS
from counterplay.core.registry import load
from counterplay.envs.holdem.betting import ROUNDS
from counterplay.envs.holdem.cards import DECK, HAND_CARDS, HAND_SETS, HANDS, set_of
from counterplay.envs.holdem.equities import drawn
from counterplay.envs.holdem.evaluator import evaluate
from counterplay.kernels import rng
from counterplay.kernels.cache import cache_dir
from counterplay.kernels.jit import Array, kernel
from counterplay.kernels.memory import scratch
from counterplay.support.progress import Progress

_KIND = "card buckets"  # of their file
_METHOD = 1  # the version of this way of making them
_BINS = 16  # into which a distribution sorts the 256 levels
_CHUNK = 256  # boards that are worked on at once
# The centres are found from about so many boards, and from one in so many of their hands.
_SAMPLED_BOARDS = 300
_HAND_STRIDE = 7
_WHOLE = 255  # of a distribution, where two kinds are compared
_BIN_BITS = 12
_EQUITY_DEALS = 1_000_000
_NO_EQUITIES = np.zeros((0, 0, 0))
_HALF_WINS = 2 * 990  # against all hands on a river; a tie counts one, and a win two
_wins = np.arange(_HALF_WINS + 1)
# Half of equity and half of its fourth power: strong hands decide the big pots, so get more levels.
_LEVELS = (255 * (_wins * _HALF_WINS**3 + _wins**4) // (2 * _HALF_WINS**4)).astype(np.uint8)


@kernel
def _write_levels(ranked: Array, ties: Array, out: Array) -> None:
    """Write [board, hand], in one pass over each board's hands from the weakest up."""
    by_card = scratch(DECK, np.int64)  # the hands so far that hold each card
    beaten = scratch(HANDS, np.int64)
    for board, hands in enumerate(ranked):
        by_card[:] = 0
        first = 0
        while first < len(hands):
            end = int(np.int64(ties[board, first]))
            for hand in hands[first:end]:
                beaten[hand] = first - by_card[HAND_CARDS[hand, 0]] - by_card[HAND_CARDS[hand, 1]]
            for hand in hands[first:end]:
                by_card[HAND_CARDS[hand, 0]] += 1
                by_card[HAND_CARDS[hand, 1]] += 1
            for hand in hands[first:end]:
                # The hand itself is taken off twice, once for each card.
                not_better = end + 1 - by_card[HAND_CARDS[hand, 0]] - by_card[HAND_CARDS[hand, 1]]
                out[board, hand] = _LEVELS[beaten[hand] + not_better]
            first = end


@kernel
def _count_levels(
    index: BoardIndex, levels: Array, count: int, shown: Array, rests: Array, out: Array
) -> None:
    """Count into [board, hand, bin] which of `count` levels follow from each of the `rests`."""
    scale = (_BINS << _BIN_BITS) // count  # which spares the hot loop a division
    for number, board in enumerate(shown):
        for rest in rests:
            if not rest & board:
                river = board | rest
                place, renaming = boards.find(index, river)
                row = levels[place]
                renamed = RENAMED[renaming]
                counts = out[number]
                for hand in range(HANDS):
                    level = row[renamed[hand]]
                    # Adding the test spares the hot loop a branch.
                    counts[hand, level * scale >> _BIN_BITS] += not HAND_SETS[hand] & river


def _distributions(
    index: BoardIndex, levels: Array, shown: Array, count: int = MAX_BUCKETS, size: int = 5
) -> Array:
    """[board * hand, bin]: cumulative counts of the levels that it can reach on boards of a size.

    The distance between two rows is like the earth mover's: how far levels must be moved to turn
    one distribution into the other. A hand that the board blocks has zeros.
    """
    cards = [set_of(card) for card in range(DECK)]
    to_come = size - int(shown[0]).bit_count()
    rests = [sum(rest) for rest in itertools.combinations(cards, to_come)]
    counts = np.zeros((len(shown), HANDS, _BINS), np.int16)
    _count_levels(index, levels, count, shown, np.array(rests), counts)
    return counts.reshape(-1, _BINS).cumsum(axis=1, dtype=np.int16)


def _canonical_boards() -> list[Array]:
    """The flops, the turns and the rivers."""
    return [shown for shown, _ in map(boards.board_classes, (3, 4, 5))]


def _fill(index: BoardIndex, table: Array, count: int) -> Iterator[float]:
    """Write the table, and yield the share of the work that is done."""
    flops, turns, rivers = _canonical_boards()
    on_flops, on_turns, on_rivers = np.split(table, [len(flops), len(flops) + len(turns)])

    # For now the rivers' rows hold levels.
    for first in range(0, len(rivers), _CHUNK):
        hands, ties = boards.ranked_hands(rivers[first : first + _CHUNK])
        _write_levels(hands, ties, on_rivers[first:])
        yield first / len(rivers) / 3

    # Cluster the hands on flops and on turns by the levels that they can reach.
    for done, (shown, out) in enumerate([(flops, on_flops), (turns, on_turns)], 1):
        some_boards = shown[:: len(shown) // _SAMPLED_BOARDS].copy()
        sample = _distributions(index, table, some_boards)[::_HAND_STRIDE]
        is_possible = sample[:, -1] > 0
        centres = clustering.k_means(sample[is_possible], count)
        for first in range(0, len(shown), _CHUNK):
            points = _distributions(index, table, shown[first : first + _CHUNK])
            clustering.assign(points, centres, out[first:].reshape(-1))
            yield (done + first / len(shown)) / 3

    # A river's bucket is a band of levels. Working in parts saves memory.
    for part in np.array_split(on_rivers, 100):
        part[:] = (part.astype(np.uint16) * count) >> 8


@kernel
def _count_wins(buckets: Buckets, deals: int, stream: Array, won: Array, met: Array) -> None:
    """Add random showdowns to `won` and `met`, which are [round, bucket, opponents - 1]."""
    shown = scratch(ROUNDS, np.int64)  # [round]: the board
    for _ in range(deals):
        hand = rng.below(stream, HANDS)
        shown[0] = 0
        for street in range(1, ROUNDS):
            taken = HAND_SETS[hand] | shown[street - 1]
            shown[street] = shown[street - 1] | drawn(3 if street == 1 else 1, taken, stream)
        river = shown[ROUNDS - 1]
        taken = HAND_SETS[hand] | river
        own = evaluate(taken)
        sharers = 1.0  # of the pot; infinite once the hand is beaten, so that its share is 0
        for opponent in range(MAX_PLAYERS - 1):
            other = drawn(2, taken, stream)
            taken |= other
            strength = evaluate(other | river)
            if strength > own:
                sharers = np.inf
            elif strength == own:
                sharers += 1
            for street in range(ROUNDS):
                bucket = bucket_of(buckets, hand, shown[street])
                won[street, bucket, opponent] += 1 / sharers
                met[street, bucket, opponent] += 1


def _equities(buckets: Buckets, rows: int) -> Array:
    won, met = np.zeros((2, ROUNDS, rows, MAX_PLAYERS - 1))
    _count_wins(buckets, _EQUITY_DEALS, rng.new_stream(0), won, met)
    return won / np.maximum(met, 1)


def _build(count: int) -> dict[str, Array]:
    shown = np.concatenate(_canonical_boards())
    index = boards.index_of(shown)
    table = np.zeros((len(shown), HANDS), np.uint8)
    with Progress("building the card buckets, once", 1, show=True) as bar:
        for done in _fill(index, table, count):
            bar.update(done)
    equities = _equities(Buckets(index, table, _NO_EQUITIES), MAX_BUCKETS)
    return index._asdict() | {"table": table, "equities": equities}


def _potentials(plain: Buckets, count: int, flops: Array) -> Array:
    """[flop * hand, bin]: the distributions of its buckets on the turn and on the river."""
    both = [_distributions(plain.boards, plain.table, flops, count, size) for size in (4, 5)]
    scaled = [_WHOLE * counts.astype(np.int32) // counts[:, -1:].clip(1) for counts in both]
    return np.hstack(scaled).astype(np.int16)


def _build_textured(plain: Buckets, count: int) -> dict[str, Array]:
    flops, _ = boards.board_classes(3)
    textures = np.array([texture_of(flop) for flop in flops.tolist()])
    table = np.zeros((len(flops), HANDS), np.uint8)
    with Progress("building the buckets of flops, once", TEXTURES[1], show=True) as bar:
        for texture in range(TEXTURES[1]):
            points = _potentials(plain, count, flops[textures == texture])
            sample = points[::_HAND_STRIDE]
            nearest = np.empty(len(points), np.uint8)
            clustering.assign(points, clustering.k_means(sample[sample[:, -1] > 0], count), nearest)
            table[textures == texture] = nearest.reshape(-1, HANDS)
            bar.update(texture)
    rows = rows_by_round(count, textures=True).max()
    equities = _equities(plain._replace(flops=table, per_texture=count), rows)
    return {"flops": table, "equities": equities}


def _kept(name: str, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """From the cache if they are there and whole, or else built and stored."""
    path = cache_dir() / f"{name}.safetensors"
    with contextlib.suppress(OSError, ValueError):
        stored, _ = storage.load(path, _KIND, None)
        return stored
    arrays = build()
    with contextlib.suppress(OSError):
        storage.save(path, _KIND, load("limit-holdem"), arrays, {})
    return arrays


@functools.cache
def _plain(count: int) -> Buckets:
    arrays = _kept(f"buckets-{_METHOD}-{count}", lambda: _build(count))
    index = BoardIndex(arrays["keys"], arrays["places"])
    return Buckets(index, arrays["table"], arrays["equities"])


@functools.cache
def _textured(count: int) -> Buckets:
    plain = _plain(count)
    arrays = _kept(f"flop-buckets-{_METHOD}-{count}", lambda: _build_textured(plain, count))
    return plain._replace(equities=arrays["equities"], flops=arrays["flops"], per_texture=count)


def card_buckets(count: int, textures: bool = False) -> Buckets:
    return _textured(count) if textures else _plain(count)
