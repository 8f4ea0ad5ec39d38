"""Faces for one seat, whose opponents are part of the env."""
