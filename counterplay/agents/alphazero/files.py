"""Reading a network's file, be it a run's or one that comes with the package."""

from pathlib import Path
from typing import Any

from counterplay.agents import shipped
from counterplay.agents.alphazero.brains import Brain, compiled_brain
from counterplay.agents.alphazero.settings import Settings
from counterplay.agents.checkpoints import stored_settings
from counterplay.agents.compiled import weights
from counterplay.core import storage
from counterplay.core.game import Game
from counterplay.support import spec
from counterplay.support.files import PathLike

NAME = "AlphaZero"
KIND = "alphazero network"
OWN_NETWORK = "your own"  # stored in place of its name, since a file must not choose code to run
PREFIX = "network/"  # of the names of a network's arrays


def design_in(path: PathLike) -> dict[str, Any]:
    """The settings that say which network it has."""
    stored = stored_settings(path, NAME, KIND, Settings)
    return {name: stored[name] for name in ("network", "filters", "blocks")}


def plays(path: PathLike, game: Game) -> bool:
    """A network plays other options of its game if their shapes agree, and a compiled one all."""
    header = storage.header_of(path)
    game_name, _ = spec.parse(header["game"])
    takes_any_shape = design_in(path)["network"] == weights.DESIGN
    has_shape = header["info"].get("shape") == list(game.observation_shape)
    return game_name == game.name and (takes_any_shape or has_shape)


def read_brain(game: Game, path: PathLike, own: Any = None, device: str = "cpu") -> Brain:
    """The network in a file. `own` is the user's design, if it was trained with one."""
    stored, _ = storage.load(path, KIND, None)
    if not plays(path, game):
        raise ValueError(f"{path} is for {storage.header_of(path)['game']}, not {game.spec}")
    arrays = stored.below(PREFIX)
    design = design_in(path)
    if own is None and design["network"] == weights.DESIGN:
        brain = compiled_brain(game)
        shapes = brain.layout.shapes(game, design["filters"], design["blocks"])
        return brain(game, {name: arrays.array(name, "f4", *shapes[name]) for name in shapes})

    from counterplay.agents.alphazero import networks, torch_brain  # these import torch

    if own is None and not networks.is_design(design["network"]):
        raise ValueError(
            f"{path} has a network of your own, so give it again as the option network"
        )
    module = networks.build(game, own or design["network"], design["filters"], design["blocks"])
    torch_brain.fill(module, arrays, path)
    return torch_brain.brain_of(game, module, device, "float32")


def shipped_files(game: Game) -> dict[int, Path]:
    """Those that play this game, by version."""
    versions = shipped.versions(Path(__file__).with_name("data"), game.name)
    return {number: path for number, path in versions.items() if plays(path, game)}
