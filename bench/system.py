"""What the measurements ask of a system."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from bench.workloads import Workload


class System(Protocol):
    """A running system. Every method blocks, and raises if a task fails or ends with the wrong outcome.

    No call reuses a task ID, since a durable system would answer that from its records.
    """

    warm_up_seconds: float
    """How much load it takes to reach full speed."""

    def run(self, workload: Workload, count: int) -> float:
        """Run `count` tasks as fast as it can. Gives the seconds until the last is done and stored."""

    def alone(self, workload: Workload, count: int) -> list[float]:
        """Run `count` tasks one at a time. Gives the seconds that each took."""

    def hold(self, count: int) -> None:
        """Open `count` more tasks of `waiting()`, and return when all of them wait. They stay open to the end."""

    def pids(self) -> Mapping[str, int]:
        """Its processes by name, databases and brokers included. Unnamed descendants count toward their ancestor."""

    def stored_bytes(self) -> int:
        """The size of all that it keeps. Logs that a database recycles do not count."""


Launch = Callable[[Path, str], AbstractContextManager[System]]
"""Starts a system, given an empty folder and the model server's base URL, and stops it on exit."""
