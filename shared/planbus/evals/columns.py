"""Which part of a case each column of a table fills."""

import logging
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from planbus.errors import PlanbusError
from planbus.evals.sheets import cell_text, cell_value, read_sheet
from planbus.sheets import Row

log = logging.getLogger("planbus")

HEADINGS = ("task_id", "expected")
TEXTS = (*HEADINGS, "task_type", "goal", "agent", "objective", "pack")
KEYS = (*TEXTS, "context", "inputs", "item", "replies")
ALIASES = {"id": "task_id", "case_id": "task_id", "label": "expected", "expected_conclusion": "expected"}


class Column(NamedTuple):
    number: int
    name: str
    key: str
    field: str | None
    """For one field of the context."""


def key_for(name: str) -> str:
    return ALIASES.get(_loose(name), _loose(name))


def read_table(path: Path, fields: Collection[str] | None) -> list[tuple[str, Any]]:
    """Each row as JSON, or as a ValueError. `fields` are the context's; with None, only IDs and labels are read."""
    spelt = {_loose(field): field for field in fields or ()} | {field: field for field in fields or ()}
    sheet = read_sheet(path, lambda name: key_for(name) in KEYS or _column(0, name, spelt).field in spelt)
    if sheet is None:
        raise PlanbusError(f"{path}: no header row; name the columns task_id, expected and the context's fields")
    names, rows = sheet
    columns: dict[tuple[str, str | None], Column] = {}
    for index, name in enumerate(names):
        column = _column(index, name, spelt)
        if name and not _loose(name).startswith("recorded.") and (fields is not None or column.key in HEADINGS):
            earlier = columns.setdefault((column.key, column.field), column)
            if earlier is not column:
                raise PlanbusError(f"{path}: the columns {earlier.name!r} and {name!r} mean the same; rename one")
    entries = [(row[0], _entry(columns.values(), row, len(names))) for row in rows if row[1] != names]
    _warn(path, columns.values(), spelt, [entry["context"] for _, entry in entries if isinstance(entry, dict)])
    return entries


def _loose(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().casefold())


def _column(index: int, name: str, spelt: dict[str, str]) -> Column:
    """A field of the pack wins over a key of the same name, such as `item`, unless that is the ID or the label."""
    if key_for(name) in KEYS and (_loose(name) in HEADINGS or _loose(name) not in spelt):
        return Column(index, name, key_for(name), None)
    field = re.sub(r"^context\.", "", name, flags=re.IGNORECASE)
    return Column(index, name, "context", spelt.get(field) or spelt.get(_loose(field), field))


def _entry(columns: Collection[Column], row: Row, width: int) -> dict[str, Any] | ValueError:
    cells = row[1]
    entry: dict[str, Any] = {}
    fields: dict[str, Any] = {}
    if any(cell != "" for cell in cells[width:]):
        return ValueError("this row has more cells than the header; put a value that holds the delimiter in quotes")
    for index, name, key, field in columns:
        if index < len(cells) and cells[index] != "":
            try:
                value = cell_text(cells[index]) if key in TEXTS else cell_value(cells[index])
            except ValueError as error:
                return ValueError(f"{name}: {error}")
            (entry if field is None else fields)[field or key] = value
    if not isinstance(context := entry.get("context", {}), dict):
        return ValueError("the context must be a JSON object")
    return entry | {"context": context | fields}


def _warn(path: Path, columns: Collection[Column], spelt: dict[str, str], contexts: list[dict[str, Any]]) -> None:
    """Both may be meant, and both are how a misread table looks."""
    for _, name, _, field in columns:
        if field == name and field not in spelt:
            log.warning("%s: no agent has a field named %r", path, name)
        values = [context[field] for context in contexts if field and field in context]
        texts = [value for value in values if isinstance(value, str)]
        if texts and any(type(value) in (int, float) for value in values):
            log.warning("%s: the column %r holds both numbers and text, such as %.40r", path, name, texts[0])
