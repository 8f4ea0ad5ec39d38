"""Baselines for Puyo."""
