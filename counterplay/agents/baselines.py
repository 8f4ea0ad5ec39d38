"""Baselines that play any game."""

from counterplay.core.agent import BatchAgent
from counterplay.core.jit import Array


class Random(BatchAgent):
    """Every legal action equally often."""

    is_uniform = True

    def policy_batch(self, observations: Array, masks: Array) -> Array:
        return masks / masks.sum(axis=-1, keepdims=True)
