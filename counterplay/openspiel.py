"""The bridge to OpenSpiel, which needs the extra `openspiel`.

The other way needs no call: `cp.agent` takes OpenSpiel's policies and bots as they are.
"""

from typing import Any

from counterplay.arena.roshambo import roshambo
from counterplay.core.registry import GameLike, load
from counterplay.core.sources import AgentLike, make_agent
from counterplay.protocols.openspiel import dictionary
from counterplay.protocols.openspiel.ours import OurPolicy

__all__ = ["load_game", "policy", "roshambo"]


def load_game(game: GameLike) -> Any:
    """Make OpenSpiel's version of one of our games.

    Args:
        game: Kuhn, Leduc, hold'em or rock-paper-scissors, or its spec.

    Returns:
        A `pyspiel.Game`.

    Example:
        >>> from counterplay import openspiel
        >>> str(openspiel.load_game("kuhn:players=3"))
        'kuhn_poker(players=3)'
    """
    return dictionary.their_game(load(game))


def policy(game: GameLike, agent: AgentLike) -> Any:
    """Make one of OpenSpiel's policies of an agent.

    Args:
        game: Kuhn, Leduc, hold'em or rock-paper-scissors, or its spec.
        agent: Anything that `cp.agent` takes. It sees only what its seat may see.

    Returns:
        An `open_spiel.python.policy.Policy`, whose `game` is OpenSpiel's.

    Example:
        >>> from open_spiel.python.algorithms.exploitability import exploitability
        >>> from counterplay import openspiel
        >>> uniform = openspiel.policy("kuhn", "random")
        >>> round(float(exploitability(uniform.game, uniform)), 4)
        0.4583
    """
    return OurPolicy(make_agent(agent, game))
