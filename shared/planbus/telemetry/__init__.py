"""Traces, metrics, logs and probes. None of it reaches the fold."""
