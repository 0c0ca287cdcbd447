"""A tool's face for the front end: its data as a table, chart, card or form, in one shape that is simple to draw."""

import math
from typing import Any

from planbus.core.codec import encode
from planbus.core.limits import KIB, clip
from planbus.core.pack.tools import Component, ComponentField

Json = dict[str, Any]

ROWS = 500
FIELDS = 40
CELL_CHARS = 2000
CARD_BYTES = 100 * KIB


def card(component: Component, data: Any, tool: str = "") -> Json:
    rows, kind = _rows(data), component.type
    total = 1 if kind == "form" else len(rows)
    rows = (rows or [{}])[:1] if kind == "form" else rows[:ROWS]
    keys = list(dict.fromkeys(key for row in rows for key in row))[:FIELDS]
    fields = component.fields or [ComponentField(key=key) for key in keys]
    options: Json = {"title": component.title, "total": total}
    columns = {field.key: [_cell(_at(row, field.key)) for row in rows] for field in fields}
    if kind == "chart":
        x = component.x or next((key for key in keys if key not in columns or not component.fields), "")
        columns = {key: [_number(cell) for cell in cells] for key, cells in columns.items() if key != x}
        if not component.fields:
            columns = {key: cells for key, cells in columns.items() if any(cell is not None for cell in cells)}
        fields = [field for field in fields if field.key in columns]
        columns = {x: [_cell(_at(row, x)) for row in rows], **columns}
        options |= {"chart": component.chart, "x": x}
    elif kind == "form":
        options["submit"] = component.submit
    elif rows and component.fields:  # one tool may answer with different columns, such as a report by day or by line
        columns = {key: cells for key, cells in columns.items() if any(cell is not None for cell in cells)}
        fields = [field for field in fields if field.key in columns]
    options["fields"] = [_described(field, columns[field.key], is_input=kind == "form") for field in fields]
    shown = [{key: cells[index] for key, cells in columns.items()} for index in range(len(rows))]
    return {"component": kind, "tool": tool, "options": options, "data": _within_size(shown)}


def _rows(data: Any) -> list[Json]:
    items = data if isinstance(data, list) else [] if data is None else [data]
    return [item if isinstance(item, dict) else {"value": item} for item in items]


def _at(row: Json, key: str) -> Any:
    """A key such as `owner.name` reaches inside a row."""
    head, _, rest = key.partition(".")
    if key not in row and isinstance(row.get(head), dict):
        return _at(row[head], rest)
    return row.get(key)


def _cell(value: Any) -> Any:
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        value = ", ".join(str(item) for item in value if item is not None)
    elif isinstance(value, dict | list):
        value = encode(value).decode()
    elif type(value) is int and abs(value) > 2**53:  # a browser would round it, and such numbers are IDs
        value = str(value)
    return clip(value, CELL_CHARS) if isinstance(value, str) else value


def _number(cell: Any) -> float | None:
    """Back ends often send amounts as text."""
    try:
        number = cell if type(cell) is int else float(cell)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


def _described(field: ComponentField, cells: list[Any], *, is_input: bool) -> Json:
    types = {type(cell) for cell in cells if cell is not None}
    inferred = "boolean" if types == {bool} else "number" if types and types <= {int, float} else "text"
    described: Json = {"key": field.key, "label": field.label or field.key, "format": field.format or inferred}
    return described | {"required": field.required, "choices": field.choices} if is_input else described


def _within_size(rows: list[Json]) -> list[Json]:
    size = 0
    for index, row in enumerate(rows):
        size += len(encode(row)) + 1
        if size > CARD_BYTES and index:
            return rows[:index]
    return rows
