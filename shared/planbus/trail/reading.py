"""Answers questions about tasks from the SQL store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import Engine, Executable, select, true

from planbus.audit.lines import Selection
from planbus.audit.masking import Mask
from planbus.core.calls import NOTHING
from planbus.core.codec import decode, encode
from planbus.core.facts import Accepted, Fact, Submitted, decode_fact
from planbus.core.history import Entry, decode_entry, with_history_hash
from planbus.core.machine import Decision, decide, new_task
from planbus.core.pack import Pack
from planbus.core.states import ENDED, State
from planbus.core.task import Task
from planbus.core.views import view
from planbus.errors import PlanbusError
from planbus.trail.database import as_column, from_column
from planbus.trail.schema import LIVE, history, revisions, tasks

CHUNK, OPEN_VIEWS = 500, 256
NO_START = "the start of this task's history is not in the database; `planbus audit rebuild` restores it"


class UnknownTaskError(PlanbusError):
    pass


@dataclass(slots=True)
class Listed:
    uid: str
    task_id: str
    task_type: str
    state: State
    blocked: bool
    seq: int
    accepted_at: int
    updated_at: int

    @property
    def at_rest(self) -> bool:
        """Whether it has ended, or can go no further without a person."""
        return self.blocked or self.state in ENDED


class StoredRevisions(dict[str, Pack]):
    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine

    def __missing__(self, revision: str) -> Pack:
        with self._engine.connect() as connection:
            body = connection.scalar(select(revisions.c.pack).where(revisions.c.revision == revision))
        if body is None:
            raise PlanbusError(f"revision {revision} is not in the database yet; is the audit service running?")
        self[revision] = Pack.model_validate_json(body)
        return self[revision]


class Trail:
    def __init__(self, engine: Engine, space: str) -> None:
        self.engine, self.space = engine, space
        self.revisions = StoredRevisions(engine)
        columns = select(*(tasks.c[name] for name in Listed.__slots__))
        self.newest_first = columns.where(tasks.c.space == space).order_by(
            tasks.c.accepted_at.desc(), tasks.c.uid.desc()
        )
        # As an expression, or SQLite would take the index on the space for the better one, and read every task.
        self._named = columns.where(tasks.c.space.concat("") == space)
        # An open task's view takes a fold, and the inbox asks every few seconds for the same tasks that have not moved.
        self._open_view = lru_cache(OPEN_VIEWS)(lambda uid, seq: encode(view_of(self.task(uid))))

    def _rows(self, query: Executable) -> Sequence[Any]:
        with self.engine.connect() as connection:
            return connection.execute(query).all()

    def listed(self, query: Executable) -> list[Listed]:
        rows = self._rows(query)
        return [
            Listed(uid, from_column(name), from_column(kind), State(state), *rest)
            for uid, name, kind, state, *rest in rows
        ]

    def latest(
        self, state: str | None = None, task_type: str | None = None, limit: int | None = None, *, shadows: bool = True
    ) -> list[Listed]:
        query = self.newest_first.where(true() if shadows else LIVE).limit(limit)
        if state:
            query = query.where(tasks.c.state == state)
        if task_type:
            query = query.where(tasks.c.task_type == task_type)
        return self.listed(query)

    def find(self, task_ids: Sequence[str]) -> dict[str, Listed]:
        """An ID can be used again after seven days, so this gives the latest task with each."""
        found: dict[str, Listed] = {}
        for start in range(0, len(task_ids), CHUNK):
            names = [as_column(task_id) for task_id in task_ids[start : start + CHUNK]]
            rows = self.listed(self._named.where(tasks.c.task_id.in_(names)))
            found |= {listed.task_id: listed for listed in sorted(rows, key=lambda listed: listed.accepted_at)}
        return found

    def get(self, task_id: str) -> Listed:
        if listed := self.find([task_id]).get(task_id):
            return listed
        raise UnknownTaskError(f"there is no task {task_id!r}; `planbus tasks` lists them")

    def records(self, uid: str, start: int = 0) -> list[str]:
        query = select(history.c.record).where(history.c.uid == uid, history.c.seq >= start).order_by(history.c.seq)
        return [record for (record,) in self._rows(query)]

    def entries(self, uid: str, start: int = 0) -> list[Entry]:
        return [decode_entry(record) for record in self.records(uid, start)]

    def scan(self, wanted: Selection, *, shadows: bool = True) -> Iterator[bytes]:
        """Records, task by task, as they stood at one moment. It cannot tell which agents a task used."""
        tests = [tasks.c.space == self.space, *([] if shadows else [LIVE])]
        if wanted.task_id is not None:
            tests.append(tasks.c.task_id == as_column(wanted.task_id))
        if wanted.since is not None:
            tests.append(tasks.c.accepted_at >= wanted.since)
        if wanted.until is not None:
            tests.append(tasks.c.accepted_at < wanted.until)
        query = select(history.c.record).join(tasks, tasks.c.uid == history.c.uid).where(*tests)
        with self.engine.connect().execution_options(yield_per=CHUNK) as connection:
            for record in connection.scalars(query.order_by(tasks.c.uid, history.c.seq)):
                yield record.encode()

    def revision_bodies(self) -> dict[str, bytes]:
        return {name: body.encode() for name, body in self._rows(select(revisions))}

    def mask(self, uid: str, view: dict[str, Any] | None = None) -> Mask:
        """What hides a task's sensitive values. With the task's view, a pack that has none costs no query."""
        if view and view["task_type"] and view["revision"] and not self.revisions[view["revision"]].sensitive:
            return Mask()
        if first := self.openings([uid]).get(uid):
            return self.mask_for(first)
        raise PlanbusError(NO_START)

    def mask_for(self, first: Submitted) -> Mask:
        if not isinstance(first, Accepted):
            return Mask()
        return Mask((self.revisions[name] for name in first.revisions), first.context)

    def openings(self, uids: Sequence[str]) -> dict[str, Submitted]:
        """Each task's first fact."""
        rows = self._rows(select(history.c.record).where(history.c.uid.in_(uids), history.c.seq == 0))
        facts = (decode_fact(decode_entry(record).fact) for (record,) in rows)
        return {fact.uid: fact for fact in facts if isinstance(fact, Submitted)}

    def fold(self, uid: str, task: Task | None = None) -> Iterator[tuple[Task, Entry, Fact | None, Decision | None]]:
        """Fold a task's history record by record, from its start or from where `task` has got to."""
        for entry in self.entries(uid, task.seq if task else 0):
            fact = decode_fact(entry.fact) if entry.fact != NOTHING else None
            task = task or (new_task(fact) if isinstance(fact, Submitted) else None)
            if task is None:
                break
            decision = decide(task, fact, self.revisions) if fact else None
            task.seq, task.history_hash = entry.seq + 1, entry.hash
            yield task, entry, fact, decision
        if task is None:
            raise PlanbusError(NO_START)

    def task(self, uid: str, task: Task | None = None) -> Task:
        """A task's whole state. Given an earlier state, it brings that up to date."""
        for folded, *_ in self.fold(uid, task):
            task = folded
        assert task
        return task

    def views(self, listed: Sequence[Listed]) -> Iterator[dict[str, Any]]:
        """Each task in the shape of an outcome. One that has ended is shown as it was published."""
        last = select(history.c.uid, history.c.record).join(
            tasks, (tasks.c.uid == history.c.uid) & (tasks.c.seq == history.c.seq)
        )
        for start in range(0, len(listed), CHUNK):
            chunk = listed[start : start + CHUNK]
            ended = [item.uid for item in chunk if item.state in ENDED]
            entries = {uid: decode_entry(record) for uid, record in self._rows(last.where(tasks.c.uid.in_(ended)))}
            for item in chunk:
                if (entry := entries.get(item.uid)) and entry.outcome != NOTHING:
                    yield decode(with_history_hash(bytes(entry.outcome), entry.hash))
                else:
                    yield decode(self._open_view(item.uid, item.seq))


def view_of(task: Task) -> dict[str, Any]:
    shown: dict[str, Any] = decode(with_history_hash(encode(view(task)), task.history_hash))
    return shown
