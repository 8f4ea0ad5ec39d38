"""Tests that take too long for every change; `make stress` runs them."""
