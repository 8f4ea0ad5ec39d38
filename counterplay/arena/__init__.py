"""Judging agents: against a ladder or each other, with ratings and a report."""
