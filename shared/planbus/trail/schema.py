"""The tables as they are today. Each change to them needs a migration."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, MetaData, Table, Text, text

HEAD = "0001"

WAITING = text("state = 'WAITING_APPROVAL'")

metadata = MetaData()

history = Table(
    "history",
    metadata,
    Column("uid", Text, primary_key=True),
    Column("seq", Integer, primary_key=True),
    Column("record", Text, nullable=False),
)

tasks = Table(
    "tasks",
    metadata,
    Column("uid", Text, primary_key=True),
    Column("space", Text, nullable=False),
    Column("task_id", Text, nullable=False, index=True),
    Column("task_type", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("blocked", Boolean, nullable=False),
    Column("seq", Integer, nullable=False),
    Column("accepted_at", BigInteger, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
    Column("words", Text),
    Index("tasks_in_order", "space", "accepted_at", "uid"),
    Index("tasks_waiting", "space", "accepted_at", "uid", sqlite_where=WAITING, postgresql_where=WAITING),
)

LIVE = ~tasks.c.uid.endswith("s")
"""Not a canary's shadow. Its uid tells, where its ID would not: anyone may choose an ID."""

revisions = Table(
    "revisions",
    metadata,
    Column("revision", Text, primary_key=True),
    Column("pack", Text, nullable=False),
)
