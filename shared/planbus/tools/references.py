"""Follows the `$ref`s of an OpenAPI document, so that each tool's schema stands alone."""

import posixpath
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from planbus.errors import PlanbusError
from planbus.text import read_text
from planbus.tools.importing import parse
from planbus.tools.schemas import Json, map_children

DEPTHS = (8, 4, 2, 1, 0)
SCHEMA_NODES = 500
"""In some APIs everything refers to everything. A schema is cut at the depth that keeps it this small."""
_NOT_FOR_MODELS = ("xml", "externalDocs", "discriminator", "readOnly", "writeOnly", "$id")


class _TooLargeError(Exception):
    pass


class References:
    """Other files are read only from the document's own folder and below. Nothing is fetched."""

    def __init__(self, document: Json, file: Path | None) -> None:
        self._file = file.resolve() if file else None
        self._documents: dict[str, Any] = {"": document}

    def follow(self, node: Any) -> Json:
        seen = set()
        while isinstance(node, dict) and isinstance(reference := node.get("$ref"), str):
            if reference in seen:
                raise PlanbusError(f"{reference} refers to itself")
            seen.add(reference)
            target = self._target(reference)
            node = (target if isinstance(target, dict) else {}) | {k: v for k, v in node.items() if k != "$ref"}
        return node if isinstance(node, dict) else {}

    def schema(self, node: Any) -> Json:
        for depth in DEPTHS:
            self._left = SCHEMA_NODES if depth > 1 else 20 * SCHEMA_NODES
            try:
                return self._inline(node, (), depth) or {}
            except _TooLargeError:
                continue
        raise PlanbusError("its schema is too large")

    def _inline(self, node: Any, within: tuple[str, ...], depth: int) -> Any:
        if not isinstance(node, dict):
            return node
        self._left -= 1
        if self._left < 0:
            raise _TooLargeError
        reference, schema = node.get("$ref"), self.follow(node)
        if isinstance(reference, str):
            if reference in within or len(within) > depth:
                return {key: schema[key] for key in ("type", "description") if key in schema}
            within += (reference,)
        schema = {key: value for key, value in schema.items() if key not in _NOT_FOR_MODELS and key[:2] != "x-"}
        if isinstance(properties := schema.get("properties"), dict):
            served = {name for name, child in properties.items() if self.follow(child).get("readOnly")}
            schema["properties"] = {name: child for name, child in properties.items() if name not in served}
            if isinstance(schema.get("required"), list):
                schema["required"] = [name for name in schema["required"] if name not in served]
        return _merged(map_children(schema, lambda child: self._inline(child, within, depth)))

    def _target(self, reference: str) -> Any:
        place, _, pointer = reference.partition("#")
        node = self._document(unquote(place))
        try:
            for step in pointer.split("/")[1:]:
                key = unquote(step).replace("~1", "/").replace("~0", "~")
                node = node[int(key)] if isinstance(node, list) else node[key]
        except (LookupError, TypeError, ValueError):
            raise PlanbusError(f"{reference} is not in the document") from None
        return node

    def _document(self, place: str) -> Any:
        if place not in self._documents:
            file = self._file and (self._file.parent / place).resolve()
            if not self._file or not file or "://" in place or not file.is_relative_to(self._file.parent):
                raise PlanbusError(f"{place} is outside the document's folder; bundle the document into one file")
            self._documents[place] = _rebased(parse(read_text(file)), place)
        return self._documents[place]


def _rebased(node: Any, place: str) -> Any:
    """Another file's references are relative to that file. They are made relative to the main one."""
    if isinstance(node, list):
        return [_rebased(child, place) for child in node]
    if not isinstance(node, dict):
        return node
    rebased = {key: _rebased(child, place) for key, child in node.items()}
    if isinstance(reference := node.get("$ref"), str) and "://" not in reference:
        file, _, pointer = reference.partition("#")
        rebased["$ref"] = f"{posixpath.normpath(posixpath.join(place, '..', file)) if file else place}#{pointer}"
    return rebased


def _merged(schema: Json) -> Json:
    """`allOf` is how OpenAPI says that one object extends another. Models do better with the sum."""
    parts = schema.get("allOf")
    if not isinstance(parts, list) or not all(isinstance(part, dict) for part in parts):
        return schema
    merged: Json = {}
    for part in (*parts, {key: value for key, value in schema.items() if key != "allOf"}):
        for key, value in part.items():
            if key == "properties" and isinstance(value, dict):
                merged[key] = merged.get(key, {}) | value
            elif key == "required" and isinstance(value, list):
                merged[key] = list(dict.fromkeys([*merged.get(key, ()), *value]))
            else:
                merged[key] = value
    return merged
