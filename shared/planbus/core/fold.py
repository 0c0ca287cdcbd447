"""One partition of the facts, folded. Live running, recovery and simulation all go through here."""

from msgspec import Struct

from planbus.core.facts import Fact, Submitted
from planbus.core.history import chronicle
from planbus.core.machine import Decision, Revisions, decide, new_task
from planbus.core.task import Task


class Progress(Struct):
    """How far a partition has been folded. With the open tasks, this is a whole snapshot."""

    offset: int = 0
    decided: int = -1
    passed: dict[int, tuple[int, int]] = {}
    """For each partition of the public topic, the offset and time of the last task taken from it."""


class Folded(Struct, gc=False):
    decision: Decision
    history: list[bytes]
    outcome: bytes | None


class Fold:
    def __init__(self, revisions: Revisions, progress: Progress | None = None) -> None:
        self.revisions = revisions
        self.progress = progress or Progress()
        self.tasks: dict[str, Task] = {}

    def apply(self, fact: Fact, body: bytes, offset: int) -> Folded | None:
        """None means that the fact was a repeat, came too late, or is for no open task."""
        progress, task = self.progress, self.tasks.get(fact.task_id)
        if isinstance(fact, Submitted):
            if self._has_passed(fact) or task:
                return None
            task = self.tasks[fact.task_id] = new_task(fact)
        if task is None or task.uid != fact.uid:
            return None
        decision = decide(task, fact, self.revisions)
        if decision is None:
            return None
        history, outcome = chronicle(decision, body, offset, progress.decided)
        progress.decided = offset
        if outcome:
            del self.tasks[task.task_id]
        return Folded(decision, history, outcome)

    def _has_passed(self, fact: Submitted) -> bool:
        """Intake publishes in order, so an earlier position is a repeat. The time tells a recreated topic from one."""
        position = fact.position
        offset, timestamp = self.progress.passed.get(position.partition, (-1, -1))
        if position.offset <= offset and position.timestamp <= timestamp:
            return True
        self.progress.passed[position.partition] = (position.offset, max(timestamp, position.timestamp))
        return False
