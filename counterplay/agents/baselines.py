"""Baselines that play any game."""

from counterplay.core.agent import Agent
from counterplay.core.jit import Array


class Random(Agent):
    """Every legal action equally often."""

    is_uniform = True

    def policy_batch(self, observations: Array, masks: Array) -> Array:
        return masks / masks.sum(axis=-1, keepdims=True)
