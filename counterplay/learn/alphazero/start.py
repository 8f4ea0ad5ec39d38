"""Which network a run has, which weights it starts from, and the defaults that suit those."""

from pathlib import Path
from typing import Any

from counterplay.agents.alphazero import files, networks
from counterplay.agents.alphazero.brains import compiled_brain
from counterplay.agents.alphazero.settings import Settings
from counterplay.agents.compiled import weights
from counterplay.core.game import Game
from counterplay.support.options import checked

_DESIGN = "network", "filters", "blocks"
_WORDS = "auto", "shipped", "nothing"

# The defaults in which a compiled network differs. One that can play already needs a better
# search to learn from, and smaller steps so as to keep what it knows.
_COMPILED = {"passes": 1.5, "search_value": 0.12, "value_weight": 4.0}
_COMPILED_FROM_NOTHING = {"simulations": 48, "rate": 0.01, "window": 120_000}
_COMPILED_FROM_A_FILE = {"simulations": 128, "rate": 0.001}
# A network of sides plays so quickly that its rounds and batches are bigger.
_SIDES = {"games": 1024, "batch": 512, "simulations": 32, "considered": 8}


def with_defaults(game: Game, options: dict[str, Any]) -> dict[str, Any]:
    """The options before they are checked, with the defaults that depend on the game or network."""
    options = _with_network(game, options)
    if options["network"] != weights.DESIGN:
        return options
    is_new = options["start"] == "nothing"
    defaults = _COMPILED | (_COMPILED_FROM_NOTHING if is_new else _COMPILED_FROM_A_FILE)
    return defaults | (_SIDES if game.side_words else {}) | options


def _with_network(game: Game, options: dict[str, Any]) -> dict[str, Any]:
    """With `start` and the network's design settled."""
    options = dict(options)
    if str(options.get("network")).lower() in networks.NETWORKS:
        options["network"] = options["network"].lower()
    start = checked("start", options.get("start", "auto"), str)
    if start.lower() in _WORDS:
        start = start.lower()
    if start == "auto":
        is_left_alone = not any(name in options for name in _DESIGN)
        suits = is_left_alone and _default_network(game, options) == weights.DESIGN
        start = "shipped" if suits and _has_compiled_weights(game) else "nothing"
    options["start"] = start

    is_settled = all(name in options for name in _DESIGN)  # as in a resumed run
    if start == "nothing" or is_settled:
        return {"network": _default_network(game, options)} | options
    return files.design_in(_path_of(game, start)) | options


def file_of(game: Game, settings: Settings) -> Path | None:
    """That of a new run's first weights, which must have the design that the settings ask for."""
    if settings.start == "nothing":
        return None
    path = _path_of(game, settings.start)
    for name, stored in files.design_in(path).items():
        if stored not in (getattr(settings, name), files.OWN_NETWORK):
            raise ValueError(
                f"start={settings.start} has {name}={stored}; leave that out, or say start=nothing"
            )
    return path


def _default_network(game: Game, options: dict[str, Any]) -> str:
    """A compiled network has no use for a GPU."""
    filters = checked("filters", options.get("filters", Settings.filters), int)
    if compiled_brain(game).layout.fits(game, filters) and options.get("device", "cpu") == "cpu":
        return weights.DESIGN
    return Settings.network if networks.has_planes(game) else "mlp"


def _has_compiled_weights(game: Game) -> bool:
    paths = files.shipped_files(game).values()
    return any(files.design_in(path)["network"] == weights.DESIGN for path in paths)


def _path_of(game: Game, start: str) -> Path:
    if start != "shipped":
        return Path(start)
    versions = files.shipped_files(game)
    if not versions:
        raise ValueError(f"no network is shipped for {game.spec}, so say start=nothing")
    return versions[max(versions)]
