"""Recorded tasks beside the same tasks on another revision."""

from typing import Literal

from msgspec import Struct

from planbus.audit.masking import Mask
from planbus.core.pack import Pack
from planbus.core.states import FAILED, SUCCEEDED
from planbus.evals.measures import Measure
from planbus.evals.past import Story


class Difference(Struct):
    task_id: str
    verdict: Literal["same", "changed", "unknown"]
    """Unknown where the new revision makes a read that the record cannot answer."""
    before: str
    after: str
    reason: str
    writes_added: list[str]
    writes_dropped: list[str]

    @property
    def explanation(self) -> str:
        added, dropped = (f"new write {w}" for w in self.writes_added), (f"no {w}" for w in self.writes_dropped)
        return self.reason if self.verdict == "unknown" else "; ".join(filter(None, (self.reason, *added, *dropped)))


def can_run_again(story: Story, pack: Pack) -> bool:
    """A cancelled task never reached its own outcome, and a retry holds only part of its calls."""
    task = story.task
    is_whole = task.state in (SUCCEEDED, FAILED) and not task.retry_of
    return is_whole and story.pack.name == pack.name and task.task_type in pack.tasks


def difference(before: Measure, after: Measure, mask: Mask) -> Difference:
    # A rehearsal stops where it needs a person, so it never gets to the writes that followed their answer.
    dropped = [] if after.needed_person else [mask.text(write) for write in before.writes if write not in after.writes]
    added = [mask.text(write) for write in after.writes if write not in before.writes]
    old, new = before.masked(mask), after.masked(mask)
    found = Difference(new.task_id, "same", old.answer, new.answer, new.reason, added, dropped)
    if new.off_record:
        found.verdict, found.reason = "unknown", new.off_record
    elif before.answer != after.answer or added or dropped:
        found.verdict = "changed"
    return found
