"""The words that a task is searched by, and an index for lists and the inbox."""

from alembic import op
from sqlalchemy import Column, Text, text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("tasks", Column("words", Text))
    op.drop_index("ix_tasks_accepted_at")
    op.create_index("tasks_in_order", "tasks", ["space", "accepted_at", "uid"])
    waiting = text("state = 'WAITING_APPROVAL'")
    op.create_index(
        "tasks_waiting", "tasks", ["space", "accepted_at", "uid"], sqlite_where=waiting, postgresql_where=waiting
    )
