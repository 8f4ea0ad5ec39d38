"""`Menu`: the games and the agents that the page may name.

A spec can run code, start a command or read a file. So the page picks agents by name from a list,
and gives options only to the built-in games, none of which takes a path.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from counterplay.agents.ladders import VERSION, ladder, newer_version
from counterplay.arena.live.advice import rung_or_top, usual_adviser
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.registry import GAMES, GameLike, load
from counterplay.core.sources import AgentLike, make_agent, require_source
from counterplay.envs.nogo.board import COLUMNS, LAYOUTS
from counterplay.support.errors import brief, unknown
from counterplay.support.spec import parse
from counterplay.ui.fields import checked_fields, field

_LEVEL = "level:"  # before the name of a level, which a named agent may have too
_NAMED = "named:"


def _version(game: Game) -> int:
    return newer_version(game, VERSION) or VERSION


class Menu:
    def __init__(
        self, games: Sequence[GameLike], agents: Mapping[str, AgentLike], memory: float
    ) -> None:
        if isinstance(games, str) or not isinstance(agents, Mapping):
            raise TypeError(f"expected a list of games and a dict of agents: {brief(agents)}")
        for source in agents.values():
            require_source(source)
        self.memory = memory
        self._agents = {f"{_NAMED}{name}": source for name, source in agents.items()}
        self._built_in = [name for name in GAMES if name not in GAMES.additions]
        self._own: dict[str, GameLike] = {name: name for name in GAMES.additions}
        self._own |= {game.spec: game for game in map(load, games)}

    def as_json(self) -> dict[str, Any]:
        return {
            "own_games": [name for name in self._own if name not in self._built_in],
            "layouts": {name: holes.split() for name, holes in LAYOUTS.items()},
            "columns": COLUMNS,
        }

    def game(self, spec: str) -> Game:
        with field("spec"):
            if spec in self._own:
                return load(self._own[spec])
            name, options = parse(spec)
            if name not in self._built_in:
                raise unknown("game", spec, [*self._built_in, *self._own])
            return load(name, **checked_fields(name, GAMES[name], options))

    def agents(self, game: Game) -> dict[str, str]:
        """Their labels, by the key with which the page names them. Levels come weakest first."""
        rungs = ladder(game, _version(game))
        aliases = {name: alias for alias, name in rungs.aliases.items()}
        levels = {
            f"{_LEVEL}{name}": f"{name} ({aliases[name]})" if name in aliases else name
            for name in rungs
        }
        return levels | {key: key.removeprefix(_NAMED) for key in self._agents}

    def usual_agent(self, game: Game) -> str:
        rungs = ladder(game, _version(game))
        return _LEVEL + rungs.listed_name(rung_or_top("medium", game, _version(game)))

    def agent(self, key: str, game: Game, field_name: str) -> Agent:
        """A new one, which no other room shares."""
        with field(field_name):
            if key not in self.agents(game):
                raise unknown("agent", key, self.agents(game))
            _, _, name = key.partition(":")
            if key in self._agents:
                agent = make_agent(self._agents[key], game).clone()
            else:
                agent = make_agent(ladder(game, _version(game))[name], game)
        agent.name = name
        return agent

    def adviser(self, game: Game) -> Agent:
        spec = usual_adviser(game, _version(game))
        agent = make_agent(spec, game)
        agent.name, _ = parse(spec)
        return agent
