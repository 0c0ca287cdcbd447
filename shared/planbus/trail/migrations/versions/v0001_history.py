"""History, tasks and revisions."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, Text, text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "history",
        Column("uid", Text, primary_key=True),
        Column("seq", Integer, primary_key=True),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "tasks",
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
    )
    in_order, unusual = ["space", "accepted_at", "uid"], text("state <> 'SUCCEEDED'")
    op.create_index("tasks_in_order", "tasks", in_order)
    op.create_index("tasks_unusual", "tasks", [*in_order, "state"], sqlite_where=unusual, postgresql_where=unusual)
    shadow = text("substr(uid, length(uid)) = 's'")
    op.create_index("tasks_shadows", "tasks", ["space", "state"], sqlite_where=shadow, postgresql_where=shadow)
    op.create_table("revisions", Column("revision", Text, primary_key=True), Column("pack", Text, nullable=False))
