"""The file of PSRO: its members, and each seat's chance to draw each.

A member is a network, or in a small game a table with one action for each row of the game's tree.
"""

from typing import Any

import numpy as np

from counterplay.agents.cfr.strategy import Strategy
from counterplay.agents.learned.policy import Design, PolicyNetwork
from counterplay.agents.mixtures.mixture import Mixture
from counterplay.core import storage
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.kernels.jit import Array
from counterplay.measure.tree import Tree, tree_of
from counterplay.support.files import PathLike

KIND = "population"
ANY_ACTION = -1  # in a table: each legal one equally often


def stored_table(tree: Tree, arrays: storage.Parts) -> Array:
    """A member's action in each row of the tree."""
    actions = arrays.array("actions", "i2", len(tree.keys))
    is_legal = (tree.masks * (actions[:, None] == np.arange(tree.game.num_actions))).any(axis=1)
    if not (is_legal | (actions == ANY_ACTION)).all():
        raise arrays.damaged("a member plays an illegal action")
    return actions


def table_member(tree: Tree, actions: Array) -> Strategy:
    """The agent that plays `actions[row]`."""
    member = Strategy.on_tree(tree, 1.0 * (actions[:, None] == np.arange(tree.game.num_actions)))
    info = {"solver": "best-response", "iterations": 1, "seconds": 0.0, "curve": []}
    member.info = info | {"strategy": "average"}
    return member


def mixture_of(game: Game, members: dict[int, Agent], chances: Array) -> Mixture:
    """`chances` is [seat, number], and the members are by number."""
    for number, member in members.items():
        member.name = f"member {number}"
    return Mixture(game, list(members.values()), chances[:, list(members)])


def in_use(chances: Array) -> list[int]:
    """The numbers of the members that any seat may draw."""
    return np.flatnonzero(chances.any(axis=0)).tolist()


def load(game: Game, path: PathLike, network: Any = None) -> Mixture:
    """The agent in a file. One with a module of the user's needs that again as `network`."""
    arrays, info = storage.load(path, KIND, game)
    chances = arrays.array("chances", "f8", game.num_players, None)
    if (chances < 0).any() or not np.allclose(chances.sum(axis=1), 1):
        raise arrays.damaged("its weights are not probabilities")
    members: dict[int, Agent] = {}
    for number in in_use(chances):
        own = arrays.below(f"member {number}/")
        if "actions" in own:
            tree = tree_of(game)
            members[number] = table_member(tree, stored_table(tree, own))
        else:
            members[number] = PolicyNetwork.from_arrays(game, Design.in_file(info, network), own)
    return mixture_of(game, members, chances)
