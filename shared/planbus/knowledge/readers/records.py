"""JSON Lines: one document a record."""

from pathlib import Path
from typing import Any

import msgspec

from planbus.errors import PlanbusError
from planbus.knowledge.chunks import Document, heading_path, split
from planbus.text import read_json_values

ID_CHARS = 500


def read(path: Path, tokens: int) -> list[Document]:
    """One bad record refuses the file, or the document that it held before would be removed."""
    documents: dict[str, Document] = {}
    for place, value in read_json_values(path):
        try:
            document = _document(fields_of(value), tokens)
        except ValueError as error:
            raise PlanbusError(f"{place}: {error}") from None
        if documents.setdefault(document.id, document) != document:
            raise PlanbusError(f"{place}: the id {document.id!r} is an earlier record's too; give each its own")
    return list(documents.values())


def fields_of(value: Any) -> dict[str, Any]:
    """A record that has an `id`, with its keys in lower case."""
    if isinstance(value, ValueError):
        raise value
    if not isinstance(value, dict):
        raise ValueError('expected an object, such as {"id": "a", "text": "..."}')
    try:
        msgspec.msgpack.encode(value)
    except (UnicodeEncodeError, OverflowError, RecursionError):
        raise ValueError("it holds half of a Unicode pair, a number beyond 64 bits, or too deep a nesting") from None
    fields = {key.strip().lower(): field for key, field in value.items()}
    name = fields.get("id")
    if type(name) not in (str, int) or not 0 < len(str(name).strip()) <= ID_CHARS:
        raise ValueError(f"it needs an `id`: a whole number, or a text of up to {ID_CHARS} characters")
    return fields


def _document(fields: dict[str, Any], tokens: int) -> Document:
    title_key, text_key = ("question", "answer") if "answer" in fields and "text" not in fields else ("title", "text")
    name, title, text = str(fields.pop("id")), fields.pop(title_key, None), fields.pop(text_key, None)
    if not isinstance(text, str):
        raise ValueError(f"it needs a `{text_key}` that is text")
    if isinstance(title, dict | list):
        raise ValueError(f"its `{title_key}` is not text")
    heading = heading_path(["" if title is None else str(title)])
    return Document(name, heading, list(split(heading, text.strip() or heading, tokens, fields)))
