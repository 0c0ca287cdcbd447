"""The tables as they are today. Each change to them needs a migration."""

from sqlalchemy import BigInteger, Boolean, Column, Integer, MetaData, Table, Text

HEAD = "0001"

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
    Column("accepted_at", BigInteger, nullable=False, index=True),
    Column("updated_at", BigInteger, nullable=False),
)

revisions = Table(
    "revisions",
    metadata,
    Column("revision", Text, primary_key=True),
    Column("pack", Text, nullable=False),
)
