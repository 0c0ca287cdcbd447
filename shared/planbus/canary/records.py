"""A canary as the `packs` topic holds it."""

import re
from hashlib import sha256
from typing import Literal

from msgspec import Struct

Side = Literal["stable", "candidate"]

BUCKETS = 10_000
SHADOW = "~shadow-"


class Canary(Struct, frozen=True, kw_only=True):
    id: str
    pack: str
    task_type: str
    stable: str
    candidate: str
    shadow: str = ""
    """For a shadow, the rehearsal of the candidate that it runs."""
    single_agent: str = ""
    percent: float
    started_at: int
    started_by: str
    auto_rollback: bool = True
    margin: float = 0.01
    """A rate must be worse by this much, as well as beyond chance, to count as clearly worse."""
    overdue_seconds: float = 900
    """A task that has not moved for this long, and waits for nobody, counts as failed."""

    def takes(self, task_id: str) -> bool:
        """The same in every process. Ramping up only adds tasks, and each canary picks other ones."""
        digest = sha256(f"{self.id}\0{task_id}".encode()).digest()
        return int.from_bytes(digest[:8]) % BUCKETS < round(self.percent * BUCKETS / 100)

    def mark(self, side: Side) -> str:
        return f"{self.id} {side}"

    def shadow_id(self, task_id: str) -> str:
        return f"{task_id}{SHADOW}{self.id}"


class Closure(Struct, frozen=True):
    """How a canary ended. It has its own key, so that a ramp which crosses a rollback cannot undo it."""

    state: Literal["promoted", "rolled_back", "superseded"]
    at: int
    by: str
    reason: str = ""


def is_shadow(task_id: str) -> bool:
    return re.search(rf"{SHADOW}[0-9a-f]{{8}}\Z", task_id) is not None
