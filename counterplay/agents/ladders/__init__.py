"""Ladders: for each game, reference agents of rising strength.

A rung is fixed by simulations or iterations, never by time. Published scores rest on them, so a
rung that is to play differently goes into a new version, and the old one stays. So a rung's spec
leaves nothing to a default: it has every option that shapes its play, and its weights' version.

    rungs.py         what a ladder is, and how its rungs are named
    version_one.py   the rungs of version 1, by game
    version_two.py   the levels of version 2, by game; network_levels.py has NoGo's and Puyo's
    table.py         finding a game's ladder, and making an agent of a rung's name
"""

from counterplay.agents.ladders.rungs import (
    RUNGS,
    VERSION,
    ByRung,
    has_levels,
    level_name,
    number_of,
)
from counterplay.agents.ladders.table import (
    best,
    easy,
    hard,
    ladder,
    ladder_of,
    level,
    medium,
    newer_version,
    why_missing,
)

__all__ = [
    "RUNGS",
    "VERSION",
    "ByRung",
    "best",
    "easy",
    "hard",
    "has_levels",
    "ladder",
    "ladder_of",
    "level",
    "level_name",
    "medium",
    "newer_version",
    "number_of",
    "why_missing",
]
