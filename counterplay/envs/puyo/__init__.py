"""Turn-based Puyo, in which both players move at once."""

from counterplay.envs.puyo.simulator import Resolution, resolve

__all__ = ["Resolution", "resolve"]
