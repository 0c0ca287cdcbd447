"""The tables as they are today. Each change to them needs a migration."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, MetaData, Table, Text, text

HEAD = "0001"

UNUSUAL = text("state <> 'SUCCEEDED'")
"""Most tasks succeed, so an index of the others is small. A query uses it only if it says this in the same words."""

SHADOW = text("substr(uid, length(uid)) = 's'")
"""The opposite of `LIVE`, in the words of its index."""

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
    Index("tasks_unusual", "space", "accepted_at", "uid", "state", sqlite_where=UNUSUAL, postgresql_where=UNUSUAL),
    Index("tasks_shadows", "space", "state", sqlite_where=SHADOW, postgresql_where=SHADOW),
)

LIVE = ~tasks.c.uid.endswith("s")
"""Not a canary's shadow. Its uid tells, where its ID would not: anyone may choose an ID."""

revisions = Table(
    "revisions",
    metadata,
    Column("revision", Text, primary_key=True),
    Column("pack", Text, nullable=False),
)
