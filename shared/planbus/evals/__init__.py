"""Regression runs: cases, the revisions that rehearse them, and what is measured."""
