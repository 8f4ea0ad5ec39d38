"""Finding a game's ladder, and making an agent of a rung's name."""

from collections.abc import Callable
from functools import partial

from counterplay.agents.ladders import version_one, version_two
from counterplay.agents.ladders.rungs import (
    FIRST_WITH_LEVELS,
    RUNGS,
    VERSION,
    ByRung,
    Ladder,
    aliases_up_to,
    has_levels,
    level_name,
)
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.registry import Factory, GameLike, load
from counterplay.core.sources import make_agent
from counterplay.envs.holdem.game import Holdem
from counterplay.envs.nogo.game import NoGo
from counterplay.envs.poker.game import Kuhn
from counterplay.envs.puyo.game import Puyo
from counterplay.envs.rps import RockPaperScissors

_Versions = dict[int, Callable[[Game], Ladder]]

# By the game's class, the nearest first, and by version. A game's `ladder_rungs` come before these.
_TABLES: dict[type[Game], _Versions] = {
    RockPaperScissors: {1: version_one.rock_paper_scissors, 2: version_two.rock_paper_scissors},
    Kuhn: {1: version_one.any_game, 2: version_two.kuhn},
    Holdem: {1: version_one.holdem, 2: version_two.holdem},
    NoGo: {1: version_one.nogo, 2: version_two.with_network},
    Puyo: {1: version_one.puyo, 2: version_two.with_network},
    Game: {1: version_one.any_game, 2: version_two.any_game},
}


def _brought_by_game(game: Game, version: int) -> Ladder:
    specs = game.ladder_rungs[version]
    are_texts = not isinstance(specs, str) and all(isinstance(spec, str) for spec in specs)
    if has_levels(version):
        is_valid = are_texts and len(specs) >= 1 and all(specs)
        wanted = "one or more specs, for level1 upwards"
    else:
        is_valid = are_texts and 1 <= len(specs) < len(RUNGS)
        wanted = f"1 to {len(RUNGS) - 1} specs, for {', '.join(RUNGS[1:])}"
    if not is_valid:
        raise ValueError(f"ladder_rungs[{version}] of {game.spec} must list {wanted}")
    return Ladder(specs, "its ladder_rungs name no more")


def _versions_of(game: Game) -> _Versions:
    versions = next(_TABLES[kind] for kind in type(game).__mro__ if kind in _TABLES).copy()
    for number in game.ladder_rungs:
        versions[number] = partial(_brought_by_game, version=number)
    return versions


def ladder_of(game: Game, version: int = VERSION) -> Ladder:
    versions = _versions_of(game)
    if type(version) is not int or version not in versions:
        known = " and ".join(map(str, sorted(versions)))
        raise ValueError(f"the ladder of {game.spec} has version {known} only, not {version!r}")
    return versions[version](game)


def newer_version(game: Game, version: int) -> int | None:
    """The newest version after this one that has more than `random`, if there is any."""
    newest = max(_versions_of(game))
    if newest <= version:
        return None
    has_rungs = newest in game.ladder_rungs or ladder_of(game, newest).specs
    return newest if has_rungs else None


def ladder(game: GameLike, version: int = VERSION) -> ByRung[str]:
    """Look up a game's reference agents.

    Args:
        game: The game or its spec.
        version: Of the ladder. Version 1 has five rungs, and version 2 has many levels that are
            closer together. The play of a released version never changes.

    Returns:
        A dict with the spec of each rung that the game has with these options, by name, from the
        weakest up. In version 2 it lists "level0" upwards. It also finds "random", "easy",
        "medium", "hard" and "best", and its `aliases` say which levels those are.

    Example:
        >>> list(cp.ladder("leduc"))
        ['random', 'easy', 'medium', 'hard', 'best']
        >>> levels = cp.ladder("leduc", version=2)
        >>> list(levels)[:3], levels.aliases["easy"], levels["easy"] == levels["level3"]
        (['level0', 'level1', 'level2'], 'level3', True)
    """
    specs = "random", *ladder_of(load(game), version).specs
    if has_levels(version):
        levels = {level_name(number): spec for number, spec in enumerate(specs)}
        return ByRung(levels, aliases_up_to(len(specs) - 1))
    rungs = {rung: spec for rung, spec in zip(RUNGS, specs, strict=False) if spec}
    return ByRung(rungs)


def why_missing(game: Game, version: int = VERSION) -> str:
    """Which of the five named rungs the game lacks, and why; empty if it has all."""
    remaining = ladder(game, version)
    missing = [rung for rung in RUNGS if rung not in remaining]
    if not missing:
        return ""
    reason = ladder_of(game, version).why_short
    return f"{game.spec} has no {', '.join(missing)}: {reason}; it has {', '.join(remaining)}"


def _rung(name: str, game: Game, version: int = VERSION) -> Agent:
    if name not in (rungs := ladder(game, version)):
        raise ValueError(why_missing(game, version))
    return make_agent(rungs[name], game)


def _level(name: str, game: Game, version: int = FIRST_WITH_LEVELS) -> Agent:
    rungs = ladder(game, version)
    if not has_levels(version):
        raise ValueError(f"version {version} of a ladder has no levels, only {', '.join(rungs)}")
    if name not in rungs:
        *_, top = rungs
        raise ValueError(why_missing(game, version) or f"{game.spec} has level0 to {top} only")
    return make_agent(rungs[name], game)


def _named(name: str) -> Factory:
    factory = partial(_rung, name)
    factory.__doc__ = f"Rung {RUNGS.index(name)} of the game's ladder, on which `random` is 0."
    return factory


def level(number: int) -> Factory:
    factory = partial(_level, level_name(number))
    factory.__doc__ = "And level1, level2 and so on: the levels of the game's ladder version 2."
    return factory


easy, medium, hard, best = map(_named, RUNGS[1:])
