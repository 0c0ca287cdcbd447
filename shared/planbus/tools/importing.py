"""Reads tools from what other systems publish, as entries for `pack.yaml`."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from planbus.core import limits
from planbus.core.codec import decode, encode
from planbus.core.pack import Tool
from planbus.core.pack.tools import by_name
from planbus.errors import PlanbusError
from planbus.tools.checks import tool_errors

Json = dict[str, Any]

DOCUMENT_BYTES = 32 * limits.MIB
DOCUMENT_VALUES = 5_000_000


@dataclass
class Imported:
    tools: dict[str, Json] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What was left out, and why."""

    def add(self, name: str, entry: Any) -> None:
        """One tool that cannot be used costs only itself."""
        try:
            problems = [f"{'.'.join(map(str, key))}: {why}" for key, why in tool_errors((), Tool.model_validate(entry))]
        except ValidationError as error:
            problems = [f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}" for detail in error.errors()]
        if problems:
            self.leave_out(name, problems[0].removeprefix(": "))
            return
        free = stem = name[:95]
        number = 1
        while free in self.tools:
            number += 1
            free = f"{stem}_{number}"
        self.tools[free] = entry

    def leave_out(self, name: str, why: str) -> None:
        self.notes.append(f"left out {name}: {limits.clip(why, 300)}")


def read_definitions(text: str, base_url: str | None = None, *, origin: Path | str | None = None) -> Imported:
    """From an OpenAPI document, or from function definitions. `origin` is the text's own file or URL."""
    from planbus.tools.openapi import from_openapi

    document = parse(text)
    if isinstance(document, dict) and document.keys() & {"openapi", "swagger"}:
        return from_openapi(document, base_url=base_url, origin=origin)
    if isinstance(document, dict):
        document = document.get("tools") or document.get("functions") or [document]
    try:
        named = by_name(document)
        if not named or not isinstance(named, dict):
            raise ValueError("it holds no tool")
    except ValueError as error:
        raise PlanbusError(f"this is neither an OpenAPI document nor a list of function definitions: {error}") from None
    imported = Imported()
    for name, entry in named.items():
        if isinstance(entry, dict) and (unknown := entry.keys() - Tool.model_fields.keys()):
            entry = {key: value for key, value in entry.items() if key not in unknown}
            imported.notes += [
                note for key in sorted(unknown) if (note := f"ignored the key {key!r}") not in imported.notes
            ]
        imported.add(str(name), entry)
    return imported


def parse(text: str) -> Any:
    """JSON, JSON Lines or YAML, as JSON values."""
    if len(text) > DOCUMENT_BYTES:
        raise PlanbusError(f"the document is larger than {DOCUMENT_BYTES} bytes; import a part of it")
    text = text.removeprefix("\ufeff").strip()
    try:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg == "Extra data" and text.startswith("{"):
                return [_line(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        yaml = YAML(typ="safe")
        yaml.allow_duplicate_keys = True
        document = yaml.load(text)
        _count(document)
        return decode(encode(document))
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}: " if mark else ""
        raise PlanbusError(f"{place}this is neither JSON nor YAML: {getattr(error, 'problem', error)}") from None


def _line(number: int, line: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise PlanbusError(f"line {number}: not valid JSON: {error.msg}") from None


def _count(document: Any) -> None:
    """A few lines of YAML aliases can stand for billions of values."""
    waiting, seen = [document], 0
    while waiting:
        value = waiting.pop()
        seen += len(value) if isinstance(value, dict | list) else 0
        if seen > DOCUMENT_VALUES:
            raise PlanbusError(f"the document's aliases expand to more than {DOCUMENT_VALUES} values")
        children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        waiting += (child for child in children if isinstance(child, dict | list))
