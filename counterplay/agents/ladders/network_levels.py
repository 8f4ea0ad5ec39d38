"""The levels of ladder version 2 in NoGo and Puyo. In each game, one network plays them all.

Each scores 65% to 85% against the one below, which `python -m benchmarks.levels` measures.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from counterplay.agents.ladders.version_one import ONE_FRESH_TREE

_NETWORK = "alphazero:version=2,device=cpu,simulations={},temperature={}"
_SEARCH = f"leaves=1,selection=puct,exploration=0.7,rave=false,early_stop=0,{ONE_FRESH_TREE}"


class Level(NamedTuple):
    simulations: int  # with 0, the bare policy plays
    temperature: float  # of the bare policy; higher is weaker


def specs(game_name: str) -> list[str]:
    """From level1 up."""
    levels = LEVELS[game_name]
    return [_spec(game_name, level, is_top=level == levels[-1]) for level in levels]


def _spec(game_name: str, level: Level, is_top: bool) -> str:
    if not level.simulations:
        return _NETWORK.format(0, f"{level.temperature:g}")
    if game_name == "nogo":  # it varies by drawing among equally good moves
        temperature = "none"
        own = f"root=puct,solver=true,perfect={str(is_top).lower()}"
    else:  # it varies by its guesses at the coming pairs
        temperature = "0"
        worlds = max(math.isqrt(level.simulations // 6), 1)  # today's default, held for good
        own = f"root=gumbel,considered=6,worlds={worlds},solver=false,perfect=false"
    return f"{_NETWORK.format(level.simulations, temperature)},{_SEARCH},{own}"


_NOGO = (
    Level(0, 9),
    Level(0, 4.7),
    Level(0, 3.1),
    Level(0, 2.2),
    Level(0, 1.7),
    Level(0, 1.3),
    Level(0, 0.82),
    Level(0, 0.27),
    Level(8, 0),
    Level(27, 0),
    Level(75, 0),
    Level(250, 0),
    Level(900, 0),
    Level(3200, 0),
)
_PUYO = (
    Level(0, 8.5),
    Level(0, 3.9),
    Level(0, 1.7),
    Level(8, 0),
    Level(1600, 0),
)
LEVELS: dict[str, Sequence[Level]] = {"nogo": _NOGO, "puyo": _PUYO}
