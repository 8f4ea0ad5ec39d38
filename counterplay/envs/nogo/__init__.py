"""Hollow NoGo."""
