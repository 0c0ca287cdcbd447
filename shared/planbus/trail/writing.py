"""Stores history records. Storing one twice changes nothing."""

from typing import Any

import msgspec
from msgspec import Raw, Struct
from sqlalchemy import Engine

from planbus.core.calls import NOTHING
from planbus.trail.database import as_column
from planbus.trail.words import words_in

# Written out, because building these through SQLAlchemy for each row would cost more than the insert.
ADD_RECORD = "INSERT INTO history (uid, seq, record) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
ADD_REVISION = "INSERT INTO revisions (revision, pack) VALUES (?, ?) ON CONFLICT DO NOTHING"
PUT_TASK = """
INSERT INTO tasks (uid, space, task_id, task_type, state, blocked, seq, accepted_at, updated_at, words)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (uid) DO UPDATE SET task_type = excluded.task_type, state = excluded.state, blocked = excluded.blocked,
    seq = excluded.seq, updated_at = excluded.updated_at
WHERE excluded.seq > tasks.seq
"""


class Heading(Struct, gc=False):
    """What the index needs of a record."""

    task_id: str
    uid: str
    seq: int
    at: int
    task_type: str
    state: str
    blocked: bool = False
    fact: Raw = NOTHING

    @property
    def words(self) -> str | None:
        return None if self.seq else words_in(self.fact)


decode_heading = msgspec.json.Decoder(Heading).decode


def store_records(engine: Engine, space: str, records: list[tuple[Heading, str]]) -> None:
    first: dict[str, Heading] = {}
    last: dict[str, Heading] = {}
    for heading, _ in records:
        first.setdefault(heading.uid, heading)
        if heading.seq >= last.get(heading.uid, heading).seq:
            last[heading.uid] = heading
    tasks = [
        (
            uid, space, as_column(h.task_id), as_column(h.task_type), h.state, h.blocked, h.seq,
            first[uid].at, h.at, first[uid].words,
        )
        for uid, h in sorted(last.items())
    ]  # fmt: skip
    _execute(engine, {ADD_RECORD: [(h.uid, h.seq, record) for h, record in records], PUT_TASK: tasks})


def store_revisions(engine: Engine, revisions: dict[str, bytes]) -> None:
    _execute(engine, {ADD_REVISION: [(name, body.decode()) for name, body in revisions.items()]})


def _execute(engine: Engine, statements: dict[str, list[tuple[Any, ...]]]) -> None:
    with engine.begin() as connection:
        for statement, rows in statements.items():
            connection.exec_driver_sql(statement if engine.name == "sqlite" else statement.replace("?", "%s"), rows)
