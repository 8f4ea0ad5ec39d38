"""Turn-based Puyo, in which both players move at once."""

from counterplay.envs.puyo.simulator import Chain, Resolution, best_chain, resolve

__all__ = ["Chain", "Resolution", "best_chain", "resolve"]
