"""Changes a YAML text only where its values change, so that comments, order and layout stay as a person left them."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from planbus.core.codec import canonical
from planbus.errors import PlanbusError
from planbus.pack.editing.outline import Json, Span, TextError, read
from planbus.pack.editing.writing import as_block

_DASH = re.compile(r"(?:\s|#.*|[&!]\S*)*+-")
_COMMENT = re.compile(r"[ \t]+#.*")


def rewrite(text: str, wanted: Json) -> str:
    """A change to an anchored value reaches its aliases too, so a further pass writes those out as they were."""
    for attempt in range(4):
        try:
            document, root = read(text)
        except TextError as error:
            if attempt and "alias" in str(error):
                break
            raise
        if canonical(document) == canonical(wanted):
            return text
        end = _line_end(text, root.end)
        if root.block:
            start, body = _block(text, root, document, wanted)
        else:
            start, body = root.start, "\n".join([*map(str.strip, _comments(text, root.start, root)), as_block(wanted)])
        text = text[:start] + body + text[end:]
    raise PlanbusError("this part of the pack is shared through YAML anchors; change it on the YAML page")


@dataclass(slots=True)
class _Entry:
    lead: str
    """The comments and blank lines above it."""
    start: int
    key: str
    value: Span


def _entries(text: str, span: Span) -> Iterator[_Entry]:
    position = span.start
    values = span.children[1::2] if span.mapping else span.children
    for index, value in enumerate(values):
        if span.mapping:
            start, key = span.children[2 * index].start, span.children[2 * index].name
            start -= 2 * text.endswith("? ", 0, start)
        else:
            dash = _DASH.match(text, position)
            start, key = dash.end() - 1 if dash else value.start, ""
        yield _Entry(text[position + 1 : text.rfind("\n", 0, start) + 1] if index else "", start, key, value)
        position = _line_end(text, value.end)


def _block(text: str, span: Span, old: Any, new: Any) -> tuple[int, str]:
    """Where a block's first entry starts, and what to write from there to the end of its last line."""
    entries = list(_entries(text, span))
    start = entries[0].start
    indent = " " * (start - text.rfind("\n", 0, start) - 1)
    written: list[tuple[str, str]] = []

    def write(entry: _Entry | None, before: Any, after: Any, alone: Any, lead: str = "") -> None:
        body = _entry(text, entry, before, after, alone, indent) if entry else _indented(as_block(alone), indent)
        written.append((lead + (entry.lead if entry else ""), body))

    if span.mapping:
        left = ""  # what stood above a removed entry may head a whole group, so it stays
        for entry in entries:
            if entry.key in new or entry.key not in old:
                write(entry, old.get(entry.key), new.get(entry.key), {entry.key: new.get(entry.key)}, left)
                left = ""
            elif entry.lead.strip():
                left += entry.lead
        have = {entry.key for entry in entries}
        spaced = "\n" if len(entries) > 1 and entries[-1].lead.startswith("\n") else ""
        for key, value in new.items():
            if key not in have and (key not in old or canonical(old[key]) != canonical(value)):
                write(None, None, value, {key: value}, spaced)
    else:
        for value, place in zip(new, _places(old, new), strict=True):
            if place is None:
                write(None, None, value, [value])
            else:
                write(entries[place], old[place], value, [value])
    return start, "\n".join(lead + indent + body for lead, body in written).lstrip()


def _entry(text: str, entry: _Entry, old: Any, new: Any, alone: Any, indent: str) -> str:
    span = entry.value
    if canonical(old) == canonical(new):
        return text[entry.start : _line_end(text, span.end)]
    if span.block and new and type(new) is type(old):
        start, body = _block(text, span, old, new)
        return text[entry.start : start] + body
    written = as_block(alone)
    if span.anchor:
        written = _anchored(written, span.anchor, len(as_block({entry.key: 0})) - 2 if isinstance(alone, dict) else 1)
    first, newline, rest = written.partition("\n")
    *above, beside = ["", *_comments(text, entry.start, span)]
    return _indented("\n".join([*map(str.strip, above[1:]), first + beside + newline + rest]), indent)


def _anchored(written: str, anchor: str, at: int) -> str:
    opens_block = at == 1 and "\n" in written and written[2] not in "|>"
    return f"{written[:at]} &{anchor}" + ("\n " if opens_block else "") + written[at:]


def _places(old: list[Any], new: list[Any]) -> list[int | None]:
    """For each element, the one that it was: the same subtask or value, or else what stood in its place."""

    def identity(value: Any) -> bytes:
        return canonical(value.get("subtask_id", value) if isinstance(value, dict) else value)

    free: dict[bytes, deque[int]] = defaultdict(deque)
    for index, value in enumerate(old):
        free[identity(value)].append(index)
    places = [same.popleft() if (same := free[identity(value)]) else None for value in new]
    left = {index for same in free.values() for index in same}
    return [index if place is None and index in left else place for index, place in enumerate(places)]


def _comments(text: str, start: int, span: Span) -> list[str]:
    """Those between a value's scalars, and at the end of its last line."""
    end = _line_end(text, span.end)
    scalars = [Span(start, start, 0), *span.leaves(), Span(end, end, 0)]
    return [comment for a, b in pairwise(scalars) for comment in _COMMENT.findall(text, a.end, b.start)]


def _indented(text: str, indent: str) -> str:
    return re.sub(r"\n(?=.)", "\n" + indent, text)


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end
