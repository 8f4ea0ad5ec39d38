"""Agents for poker with hands and ranges: baselines, solvers, blueprints and search."""
