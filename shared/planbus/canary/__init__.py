"""Canaries: a share of one task type runs on a candidate revision, live or as a shadow."""
