"""Sizes past which input is refused. Together they keep every record inside `RECORD_BYTES`."""

from typing import Any

KIB = 1024
MIB = 1024 * KIB
DAY = 86_400

RECORD_BYTES = 8 * MIB
COMMAND_BYTES = 4 * MIB
FACT_BYTES = 4 * MIB
PACK_BYTES = 4 * MIB
TASK_BYTES = 512 * KIB
PLAN_BYTES = 2 * MIB
RESULT_BYTES = 512 * KIB
REPLY_BYTES = 1 * MIB

TASK_ID_CHARS = 200
SUBTASK_ID_CHARS = 100
EXPRESSION_CHARS = 2000
EXPRESSION_LOOPS = 2
SUBTASKS = 5000
NESTING = 64

REPEAT_WINDOW_SECONDS = 7 * DAY
DEADLINE_SECONDS = 7 * DAY
RETENTION_SECONDS = 14 * DAY


def too_deep(value: Any, encoded: bytes) -> bool:
    """Whether a JSON value nests past the limit. Counting brackets spares most values the walk."""
    if encoded.count(b"{") + encoded.count(b"[") <= NESTING:
        return False
    level = [value]
    for _ in range(NESTING):
        children = (child for item in level for child in (item.values() if isinstance(item, dict) else item))
        level = [child for child in children if isinstance(child, dict | list)]
    return bool(level)


def clip(text: str, chars: int) -> str:
    return text if len(text) <= chars else text[: chars - 1] + "…"
