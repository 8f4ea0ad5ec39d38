"""The former names of modules whose classes a pickled env may hold."""

import importlib
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "agents.alphazero.leaves": "agents.alphazero.former",
    "agents.alphazero.searcher": "agents.alphazero.former",
    "agents.gtp": "protocols.gtp_agent",
    "agents.holdem.abstract_game": "agents.holdem.blueprints.abstract_game",
    "agents.holdem.acpc": "protocols.acpc_agent",
    "agents.holdem.blueprint": "agents.holdem.blueprints.blueprint",
    "agents.holdem.buckets": "agents.holdem.blueprints.buckets",
    "agents.holdem.continuations": "agents.holdem.blueprints.continuations",
    "agents.holdem.position": "agents.holdem.ranges.position",
    "agents.holdem.range_solver": "agents.holdem.ranges.range_solver",
    "agents.holdem.range_walk": "agents.holdem.ranges.range_walk",
    "agents.holdem.resolve": "agents.holdem.resolving.version_one",
    "agents.holdem.search": "wrappers.old_pickles.holdem",
    "agents.holdem.translation": "agents.holdem.blueprints.translation",
    "agents.holdem.whole_game": "agents.holdem.ranges.whole_game",
    "agents.networks": "wrappers.old_pickles.networks",
    "core.units": "support.units",
}
NEW_NAMES = {f"counterplay.{old}": f"counterplay.{new}" for old, new in _MOVED.items()}


class _Forwarder(MetaPathFinder, Loader):
    """Imports a module under its former name too, but only when something asks for that."""

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in NEW_NAMES else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(NEW_NAMES[module.__name__])


def install() -> None:
    sys.meta_path.append(_Forwarder())
