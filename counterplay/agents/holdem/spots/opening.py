"""`solve_spot` and `load_spot`: the two ways to get a `Spot`."""

from typing import Any

from counterplay.agents.holdem.spots.options import SpotOptions
from counterplay.agents.holdem.spots.spot import KIND, Spot
from counterplay.core import storage
from counterplay.support.files import PathLike
from counterplay.support.memory import MEMORY
from counterplay.support.options import built


def solve_spot(
    board: str,
    first: str = "any",
    second: str = "any",
    *,
    progress: bool | None = None,
    **options: Any,
) -> Spot:
    """Solve no-limit hold'em from a flop, a turn or a river on, for the ranges of two players.

    Args:
        board: Three to five cards, such as "KsTh7s4d".
        first: The hands that the player who acts first may hold, such as "QQ+,AKs,A5s:0.5".
        second: Those of the other player.
        progress: Whether to show progress; by default, only on a terminal.
        **options: `pot` (1,000) is the chips in the middle, and `stack` (9,500) those that each
            player has left. `bets` (the pot, and all-in) and `raises` (all-in) list the sizes
            that are allowed, such as "33%", "2.5x" or "all-in", or are dicts of such lists by
            street and player. `locks` fixes the play at some decisions. It stops when the
            exploitability is down to `target` (0.001 of the pot), or after `iterations` (10,000);
            with 0 it only builds the tree. A spot that needs more MiB than `memory` is refused,
            and `bits=16` halves the need. There are also `threads` and `decimals`.

    Returns:
        The solved `Spot`, with each player's value, and the strategy after any line.

    Raises:
        Interrupted: After Ctrl-C. Its `partial` is the spot, with the strategy so far.

    Example:
        >>> spot = cp.solve_spot("KsTh7s4d2c", first="AA,65s", second="QQ", pot=100, stack=100)
        >>> spot.exploitability <= 0.1
        True
        >>> list(spot.strategy()["AhAd"])
        ['check', 'bet 100']
    """
    settings: SpotOptions = built("spot", SpotOptions, options)
    spot = Spot(board, first, second, settings)
    spot.solve(iterations=settings.iterations, progress=progress)
    return spot


def load_spot(path: PathLike, *, threads: int = 1, memory: float = MEMORY) -> Spot:
    """Open a spot that was saved, to look at any line or to go on solving.

    Args:
        path: A file from `Spot.save`.
        threads: As for `solve_spot`.
        memory: The most MiB that it may take.

    Returns:
        The `Spot`.

    Example:
        >>> cp.solve_spot("KsTh7s4d2c", "AA", "QQ", pot=100, stack=100).save("spot.safetensors")
        >>> round(cp.load_spot("spot.safetensors").strategy("bet 100")["QhQd"]["fold"])
        1
    """
    info = storage.info_of(path, KIND)
    board, first, second = (info.value(name, str) for name in ("board", "first", "second"))
    options = info["options"] | {"threads": threads, "memory": memory}
    spot = Spot(board, first, second, built("spot", SpotOptions, options))
    spot.restore(*storage.load(path, KIND, None))  # which is read only if there is room for it
    return spot
