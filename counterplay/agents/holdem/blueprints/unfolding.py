"""A betting tree that is not a blueprint's own, and what the blueprint would play in it."""

from typing import NamedTuple

import numpy as np

from counterplay.agents.holdem.betting_tree import Line
from counterplay.agents.holdem.blueprints.translation import Guide, advise, anchor_after, anchor_of
from counterplay.envs.holdem import betting
from counterplay.envs.holdem import rules as holdem
from counterplay.envs.holdem.betting import EXACT, MAX_ACTIONS, RAISE, HoldemRules
from counterplay.kernels.jit import Array, Record, kernel
from counterplay.kernels.memory import copy_record, scratch


class Unfolded(NamedTuple):
    nodes: Array
    states: Array  # [node]: the real game's; and last, one to play on
    anchors: Array  # [node]: its translation into the blueprint's tree


@kernel
def _unfold(rules: HoldemRules, guide: Guide, tree: Unfolded) -> None:
    """Fill in the states and the anchors, from the root's."""
    for number in range(1, len(tree.nodes)):
        node = tree.nodes[number]
        state = tree.states[number]
        copy_record(state, tree.states[node.parent])
        tree.anchors[number] = anchor_after(guide, tree.anchors[node.parent], state, node.action)
        holdem.apply(rules, state, node.action)
        holdem.deal_any(rules, state)


def unfolded(rules: HoldemRules, guide: Guide, line: Line, nodes: Array) -> Unfolded:
    """For a tree that starts where the line ends."""
    states = np.zeros(len(nodes) + 1, line.states.dtype)
    tree = Unfolded(nodes, states, anchors=np.zeros(len(nodes), np.int64))
    tree.states[0] = line.states[-1]
    tree.anchors[0] = anchor_of(guide, line)
    _unfold(rules, guide, tree)
    return tree


@kernel(inline=True)
def _nearest_child(rules: HoldemRules, tree: Unfolded, number: int, action: int) -> int:
    """Which of a node's children is most like a numbered action."""
    node: Record = tree.nodes[number]
    if action >= RAISE:
        action = EXACT + betting.raise_of(rules, tree.states[number], node.seat, action)
    children = tree.nodes[node.first :]
    best = 0
    for choice in range(1, node.count):
        if abs(children[choice].action - action) <= abs(children[best].action - action):
            best = choice
    return best


@kernel
def write_advice(
    rules: HoldemRules, guide: Guide, tree: Unfolded, number: int, first: int, out: Array
) -> None:
    """Add the blueprint's policy at a node to `out[bucket, child]`, from the `first` bucket on."""
    actions = RAISE + rules.sizes + 1
    policy = scratch(MAX_ACTIONS, np.float64)[:actions]
    children = scratch(MAX_ACTIONS, np.int64)
    for action in range(actions):
        children[action] = _nearest_child(rules, tree, number, action)
    for row in range(len(out)):
        advise(rules, guide, tree.anchors[number], tree.states[number], first + row, policy)
        for action in range(actions):
            out[row, children[action]] += policy[action]
