"""Recognising another library's players, without importing that library."""

from typing import Any

from counterplay.agents.adapters import is_instance, made
from counterplay.core.agent import Agent
from counterplay.core.game import Game

_OPENSPIEL = ("pyspiel", "Bot"), ("pyspiel", "Policy"), ("open_spiel.python.policy", "Policy")


def from_openspiel(game: Game, thing: object, **options: Any) -> Agent | None:
    if not any(is_instance(thing, module, name) for module, name in _OPENSPIEL):
        return None
    from counterplay.protocols.openspiel.theirs import agent_of

    return made(agent_of, game, thing, options)
