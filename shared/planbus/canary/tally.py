"""A canary's tasks, measured from the SQL store."""

from dataclasses import dataclass

from planbus.canary.records import Canary
from planbus.core.states import ENDED, FAILED, SUCCEEDED
from planbus.evals.measures import Measure, measure
from planbus.evals.past import Period
from planbus.trail.reading import Trail

CLOCK_SKEW_MS = 60_000


@dataclass(frozen=True, slots=True)
class Counted:
    task_id: str
    """For a shadow, that of the live task."""
    measure: Measure
    failed: bool


@dataclass(frozen=True)
class Sides:
    stable: list[Counted]
    candidate: list[Counted]
    pending: int
    """Tasks that are not counted."""


class Tally:
    """It remembers what it has read, so a later look reads only the history of tasks that have moved."""

    def __init__(self, trail: Trail) -> None:
        self._trail = trail
        self._measures: dict[str, tuple[int, Measure]] = {}

    def look(self, canary: Canary, now: int, ended_at: int | None = None) -> Sides:
        period = Period(canary.started_at - CLOCK_SKEW_MS, ended_at and ended_at + CLOCK_SKEW_MS, canary.task_type)
        measures = []
        for uid, seq in period.tasks(self._trail):
            if uid not in self._measures or self._measures[uid][0] != seq:
                self._measures[uid] = seq, measure(self._trail.entries(uid))
            measures.append(self._measures[uid][1])
        return count(canary, measures, now)


def count(canary: Canary, measures: list[Measure], now: int) -> Sides:
    """Up to the oldest task that is still at work.

    Failures tend to end sooner than successes, so counting whatever has ended would make the slower side look worse.
    A task that was cancelled, or is held up by an approval, has had no chance to go wrong, and is left out.
    """
    stable: dict[str, Counted] = {}
    candidate: dict[str, Counted] = {}
    sides = {canary.mark("stable"): stable, canary.mark("candidate"): candidate}
    own = [m for m in measures if m.canary in sides]
    for m in own:
        overdue = m.state not in ENDED and not m.blocked and now - m.updated_at >= canary.overdue_seconds * 1000
        if m.state in (SUCCEEDED, FAILED) or m.needed_person or overdue:
            task_id = m.task_id.removesuffix(canary.shadow_id(""))
            sides[m.canary][task_id] = Counted(task_id, m, overdue or m.state is FAILED)
        elif m.state not in ENDED and not m.needed_approval:
            break
    if canary.shadow:
        paired = [task_id for task_id in stable if task_id in candidate]
        return Sides([stable[t] for t in paired], [candidate[t] for t in paired], len(own) - 2 * len(paired))
    return Sides(list(stable.values()), list(candidate.values()), len(own) - len(stable) - len(candidate))
