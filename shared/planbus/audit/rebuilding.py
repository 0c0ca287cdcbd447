"""Refills the SQL store from the topics. It is safe to repeat, and to run beside the audit sink."""

from msgspec import Struct
from sqlalchemy import Engine, bindparam, func, select, update
from sqlalchemy.dialects import postgresql, sqlite

from planbus.audit.topics import published_history, published_revisions
from planbus.core.codec import Unreadable
from planbus.space import Space
from planbus.trail.schema import revisions, tasks
from planbus.trail.writing import Heading, decode_heading, store_records

BATCH = 5000

# A sink that went on into the emptied database took the first record that it saw of a task for the task's start.
DATE_TASK = (
    update(tasks)
    .where(tasks.c.uid == bindparam("task"), tasks.c.words.is_(None))
    .values(accepted_at=bindparam("at"), words=bindparam("found_by"))
)


class Rebuilt(Struct):
    records: int = 0
    """As the database now holds them, so with no repeats."""
    tasks: int = 0
    revisions: int = 0
    skipped: int = 0


async def rebuild(space: Space, engine: Engine) -> Rebuilt:
    name, done = space.settings.space, Rebuilt()
    rows: list[tuple[Heading, str]] = []
    async for records in published_history(space):
        for record in records:
            try:
                rows.append((decode_heading(record), record.decode()))
            except Unreadable:
                done.skipped += 1
        if len(rows) >= BATCH:
            _store(engine, name, rows)
            rows.clear()
    if rows:
        _store(engine, name, rows)
    bodies = await published_revisions(space)
    insert = sqlite.insert(revisions) if engine.name == "sqlite" else postgresql.insert(revisions)
    put = insert.on_conflict_do_update(index_elements=["revision"], set_={"pack": insert.excluded.pack})
    totals = select(func.count(), func.coalesce(func.sum(tasks.c.seq + 1), 0)).where(tasks.c.space == name)
    with engine.begin() as connection:
        for revision, body in bodies.items():
            connection.execute(put, {"revision": revision, "pack": body.decode()})
        done.tasks, done.records = connection.execute(totals).one()
    done.revisions = len(bodies)
    return done


def _store(engine: Engine, space: str, rows: list[tuple[Heading, str]]) -> None:
    store_records(engine, space, rows)
    if starts := [{"task": h.uid, "at": h.at, "found_by": h.words} for h, _ in rows if h.seq == 0]:
        with engine.begin() as connection:
            connection.execute(DATE_TASK, starts)
