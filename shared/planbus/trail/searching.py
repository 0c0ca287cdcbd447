"""Pages of tasks, the latest first. A page goes on from a place in that order, so a late one costs no more."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, literal, select, tuple_, union_all

from planbus.core.states import SUCCEEDED, State
from planbus.trail.database import as_column
from planbus.trail.reading import Listed, Trail
from planbus.trail.schema import LIVE, SHADOW, UNUSUAL, tasks

Place = tuple[int, str]
"""When a task was accepted, and its uid."""


@dataclass(frozen=True)
class Filter:
    words: Sequence[str] = ()
    """Each as `fold_case` gives it. A task must have them all."""
    states: Sequence[State] = ()
    task_type: str | None = None
    since: int | None = None
    until: int | None = None
    shadows: bool = False


def page(trail: Trail, wanted: Filter, after: Place | None, limit: int) -> list[Listed]:
    tests: list[Any] = [tasks.c.words.contains(word, autoescape=True) for word in wanted.words]
    if not wanted.shadows:
        tests.append(LIVE)
    if wanted.states:
        tests.append(tasks.c.state.in_(list(map(str, wanted.states))))
        tests += [] if SUCCEEDED in wanted.states else [UNUSUAL]
    if wanted.task_type:
        tests.append(tasks.c.task_type == as_column(wanted.task_type))
    if wanted.since is not None:
        tests.append(tasks.c.accepted_at >= wanted.since)
    if wanted.until is not None:
        tests.append(tasks.c.accepted_at < wanted.until)
    if after:
        tests.append(tuple_(tasks.c.accepted_at, tasks.c.uid) < after)
    return trail.listed(trail.newest_first.where(*tests).limit(limit))


def count_states(trail: Trail) -> dict[str, int]:
    """From the indexes alone: those that succeeded are all but the others, and shadows are taken off afterwards."""
    own = tasks.c.space == trail.space
    everything = select(literal(""), func.count()).where(own)
    others = select(tasks.c.state, func.count()).where(own, UNUSUAL).group_by(tasks.c.state)
    shadows = select(tasks.c.state, -func.count()).where(own, SHADOW).group_by(tasks.c.state)
    counts = Counter[str]()
    with trail.engine.connect() as connection:
        for state, count in connection.execute(union_all(everything, others, shadows)):
            counts[state or str(SUCCEEDED)] += count
            if state and count > 0:
                counts[str(SUCCEEDED)] -= count
    return dict(+counts)
