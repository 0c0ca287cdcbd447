"""The task and the span that the running code works for, and how they travel in a `traceparent`."""

import re
from contextvars import ContextVar

TRACEPARENT = "traceparent"
_W3C = re.compile(r"(?!ff)[0-9a-f]{2}-((?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2})(?:-.*)?")

task_id: ContextVar[str] = ContextVar("task_id", default="")
traceparent: ContextVar[str] = ContextVar("traceparent", default="")


def read_traceparent(value: object) -> str:
    """As version 00, or nothing. A malformed one is no reason to refuse a task: its trace starts here."""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    found = _W3C.fullmatch(value.strip().lower()) if isinstance(value, str) else None
    return f"00-{found[1]}" if found else ""


def trace_headers() -> dict[str, str]:
    """For a request that is part of the current span. Empty where there is no trace."""
    current = traceparent.get()
    return {TRACEPARENT: current} if current else {}


def record_headers(of: str) -> list[tuple[str, bytes]]:
    """A `traceparent` as the headers of a record."""
    return [(TRACEPARENT, of.encode())] if of else []
