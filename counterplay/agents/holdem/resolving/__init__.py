"""Agents that begin from a blueprint, and work out their play anew as a hand goes on.

agent.py        `resolve` and `search`: which way of thinking suits a position
subgame.py      the rest of a hand between two seats, solved with every hand told apart
version_one.py  the older `resolve`, which version 1 of the ladders keeps
"""
