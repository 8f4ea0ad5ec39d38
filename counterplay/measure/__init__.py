"""Scoring agents: exact exploitability on the whole game tree, and matches."""
