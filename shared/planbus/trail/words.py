"""The words by which a task can be found: its ID, type and goal, and its context's texts and numbers."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from msgspec import Raw, Struct

from planbus.core.codec import Unreadable, decode
from planbus.trail.database import as_column

VALUE_CHARS, VALUES_CHARS = 200, 400
"""A search reads every task's words, so their length is its cost."""
LONGEST_READ = 16_384


class Opening(Struct, gc=False):
    task_id: str
    task_type: str = ""
    goal: str = ""
    context: dict[str, Raw] = {}


_decode_opening = msgspec.json.Decoder(Opening).decode


def fold_case(text: str) -> str:
    return as_column(text.casefold())


def words_of(task_id: str, task_type: str, values: Iterable[Any]) -> str:
    """The shortest values come first, so that a long text never crowds out an order's number."""
    texts = sorted([str(value)[:VALUE_CHARS] for value in values if type(value) in (str, int, float)], key=len)
    return fold_case(f"{task_id} {task_type} {' '.join(texts)[:VALUES_CHARS]}")


def short_values(context: Mapping[str, Raw]) -> dict[str, Any]:
    return {name: decode(value) for name, value in context.items() if len(value) <= LONGEST_READ}


def words_in(fact: Raw) -> str | None:
    """Of a task's first fact."""
    try:
        first = _decode_opening(fact)
        return words_of(first.task_id, first.task_type, [first.goal, *short_values(first.context).values()])
    except Unreadable:
        return None
