"""The weights of a network of sides: their shapes in a file, and their layout for the kernels."""

from collections.abc import Mapping
from typing import NamedTuple

from counterplay.agents.compiled.weights import MAX_CHANNELS, in_whole_packs, packed
from counterplay.core.encoding import WORD_BITS
from counterplay.core.game import Game
from counterplay.kernels.jit import Array
from counterplay.kernels.simd import LANES

WIDEST = 4 * MAX_CHANNELS  # of any layer


class SideWeights(NamedTuple):
    """Each array is flat, and [input, output]. A bias is one more row after those of the inputs."""

    words: int  # that describe a side
    filters: int
    of_side: Array  # [bit, 4 x filters]
    summary: Array  # to `filters` numbers
    outlook: Array  # from two summaries, to 2 x filters
    hidden: Array  # to `filters`
    merit: Array  # [filters]
    of_action: Array  # [bit, 2 x filters]
    context: Array  # from the outlook, to what is added to each action's first layer
    action_hidden: Array  # to one pack
    logit: Array  # [one pack]


def fits(game: Game, filters: int) -> bool:
    return game.side_words > 0 and filters <= MAX_CHANNELS


def shapes(game: Game, filters: int, blocks: int = 0) -> dict[str, tuple[int, ...]]:
    """Of the arrays in a file, which are the parameters of the torch module. It has no blocks."""
    if not fits(game, filters):
        raise ValueError(f"a compiled network has at most {MAX_CHANNELS} filters, not {filters}")
    filters = in_whole_packs(filters)
    bits = game.side_words * WORD_BITS
    return {
        "of_side": (bits, 4 * filters),
        "summary": (4 * filters + 1, filters),
        "outlook": (2 * filters + 1, 2 * filters),
        "hidden": (2 * filters + 1, filters),
        "merit": (filters,),
        "of_action": (bits, 2 * filters),
        "context": (2 * filters + 1, 2 * filters),
        "action_hidden": (2 * filters + 1, LANES),
        "logit": (LANES,),
    }


def laid_out(game: Game, arrays: Mapping[str, Array]) -> SideWeights:
    """From arrays that have the `shapes` for this game."""
    flat = {name: packed(array) for name, array in arrays.items()}
    return SideWeights(words=game.side_words, filters=len(arrays["merit"]), **flat)
