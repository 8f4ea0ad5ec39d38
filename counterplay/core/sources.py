"""`make_agent`: an agent from a spec, a file, a `py:` name or an object of the user's."""

import inspect
import os
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from counterplay.core import storage
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.origins import FromFile, FromSpec, can_be_written
from counterplay.core.registry import (
    ADAPTERS,
    AGENTS,
    LOADERS,
    GameLike,
    load,
    require_agent_factory,
)
from counterplay.core.wrapper import OneMethod
from counterplay.support import spec
from counterplay.support.errors import brief
from counterplay.support.names import resolved
from counterplay.support.options import built, checked_options, parameters

AgentLike: TypeAlias = Any  # an Agent, a spec, a path, or an object that can be adapted


def make_agent(source: AgentLike, game: GameLike, seed: int | None = None, **options: Any) -> Agent:
    """Make an agent of whatever plays. Every function that takes an agent calls this.

    Args:
        source: A spec such as "mcts:simulations=500", a saved file, a `py:` name, an SB3 model, a
            torch module, a function `f(observation, mask)`, or an object with an agent's methods.
        game: The game or its spec.
        seed: Of the agent's own dice.
        **options: Those of this kind of source, which override any in the spec.

    Returns:
        An `Agent`.

    Example:
        >>> bot = cp.agent(lambda observation, mask: "paper", "rps")
        >>> bot.act(cp.load("rps").new_state().view(0))
        1
    """
    game = load(game)
    method = options.pop("play_by", None)
    if isinstance(source, str | os.PathLike):
        agent = _from_text(os.fspath(source), game, options)
    elif isinstance(source, Agent):
        agent = source
        checked_options("ready-made agent", {}, options)
    else:
        agent = _adapted(source, game, options)
    if vars(agent).setdefault("game", game) != game:
        raise ValueError(f"{agent} plays {agent.game.spec}, not {game.spec}")
    if method is not None:
        agent = OneMethod(agent, method)
    if seed is not None:
        agent.reset(seed)
    return agent


def make_agents(sources: Sequence[AgentLike], game: Game) -> list[Agent]:
    """An agent for each source. Where one object is given twice, the second is a copy."""
    agents: list[Agent] = []
    for source in sources:
        agent = make_agent(source, game)
        is_seated = any(agent.memory_holder() is other.memory_holder() for other in agents)
        agents.append(agent.for_another_seat() if is_seated else agent)
    return agents


def identity_of(source: AgentLike) -> str | int:
    """What is equal for two sources of the same agent."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else id(source)


def require_source(source: AgentLike) -> None:
    """Refuse an unknown name, or code or a file that is missing, before the game is known."""
    if not isinstance(source, str | os.PathLike):
        return
    text = os.fspath(source)
    if _is_spec(text):
        AGENTS[_name_in(text)]
    elif _name_in(text) == "py":
        resolved(_place_and_options(text)[0])
    else:
        os.stat(_place_and_options(text)[0])


def _name_in(text: str) -> str:
    return text.partition(":")[0].strip().lower()


def _is_spec(text: str) -> bool:
    """And not code or a file."""
    looks_like_path = re.match(r"[^:]*[./\\]|[A-Za-z]:[/\\]", text)
    is_file = (looks_like_path or os.path.isfile(text)) and _name_in(text) not in AGENTS
    return _name_in(text) != "py" and not is_file


def _place_and_options(text: str) -> tuple[str, dict[str, Any]]:
    if not os.path.isfile(text) and (colon := re.search(r":(?=\w+=)", text)):
        return text[: colon.start()], spec.parse(text[colon.start() :])[1]
    return text, {}


def _from_text(text: str, game: Game, options: dict[str, Any]) -> Agent:
    if _is_spec(text):
        return _from_spec(text, game, options)
    source, written = _place_and_options(text)
    options = written | options
    if _name_in(text) == "py":
        agent = make_agent(resolved(source), game, **options)
    else:
        agent = _from_file(source, game, options)
    agent.name = text
    return agent


def _from_spec(text: str, game: Game, options: dict[str, Any]) -> Agent:
    name, written = spec.parse(text)
    options = written | options
    method = options.pop("play_by", None)
    entry = AGENTS[name]
    factory = getattr(entry, "as_agent", entry)
    require_agent_factory(name, factory)
    given = checked_options(name, parameters(entry), options)
    takes_game = "game" in inspect.signature(factory).parameters
    made = factory(game=game, **given) if takes_game else factory(**given)
    agent = make_agent(made, game, play_by=method)
    agent.name = spec.write(name, given)
    is_plain = method is None and can_be_written(list(given.values()))
    agent._origin = FromSpec(name, given) if is_plain else None
    return agent


def _from_file(path: str, game: Game, options: dict[str, Any]) -> Agent:
    if path.endswith(".py"):
        raise ValueError(f"name the agent in {path}, as in py:{Path(path).stem}.choose")
    if zipfile.is_zipfile(path):
        return built(path, LOADERS["sb3"], options, game=game, path=path)
    header = storage.header_of(path)
    agent = built(path, LOADERS[header["kind"]], options, game=game, path=path)
    if can_be_written(list(options.values())):
        agent._origin = FromFile(Path(path).absolute(), options, header["checksum"])
    return agent


def _adapted(thing: object, game: Game, options: dict[str, Any]) -> Agent:
    for adapter in ADAPTERS.values():
        if (agent := adapter(game, thing, **options)) is not None:
            return agent
    raise TypeError(
        f"cannot make an agent of {brief(thing)}; give a spec, a saved file, an SB3 model, a torch "
        "module, an object with act(view) or policy(view), f(observation, mask), or a dict of "
        "those by seat, such as {0: first, 1: second}"
    )


def refuse_stored_code(source: object, stored: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    """A file must not choose code to run, so an option that does has to be given again."""
    for name, value in stored.items():
        if name in given or isinstance(value, int | float | None):
            continue
        items = value if isinstance(value, list | tuple) else [value]
        if any(may_run_code(str(item)) for item in items):
            raise ValueError(f"{source} has {name}={value}, which runs code, so give it again")


def may_run_code(text: str) -> bool:
    """A backslash counts, since it can spell any of the rest in JSON."""
    names_code = re.search(r"(?i)\b(py|gtp|acpc)\s*:|preprocess\s*=|\\", text)
    return bool(names_code) or _may_name_zip(text)


def _may_name_zip(text: str) -> bool:
    values = re.split(r"[:=,\"']", text)
    items = [item for value in values for item in value.split("+")]  # of a mixture's list
    return any(map(zipfile.is_zipfile, {text, *values, *map(str.strip, values + items)}))
