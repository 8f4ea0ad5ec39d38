"""Texas hold'em, and the tools for its cards that are of use outside a game."""

from counterplay.envs.holdem.analysis import category, equity, strength

__all__ = ["category", "equity", "strength"]
