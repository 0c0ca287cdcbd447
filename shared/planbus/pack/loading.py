"""Reads `pack.yaml`, and reports every mistake with its file, line, key and remedy."""

import typing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from planbus.catalog import revision_body
from planbus.core import limits
from planbus.core.pack import Pack
from planbus.errors import PlanbusError
from planbus.pack import checks
from planbus.pack.problems import Key, Problem, suggest
from planbus.text import read_text


class PackError(PlanbusError):
    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


@dataclass(frozen=True)
class PackFolder:
    pack: Pack
    folder: Path
    warnings: list[str]


def load_pack(path: Path, *, with_code: bool = True) -> PackFolder:
    """`with_code` imports the pack's Python, to see that each `call` is there."""
    file = path if path.is_file() else path / "pack.yaml"
    if not file.is_file():
        raise PackError([f"{file}: not found; name a pack's folder, or make one with `planbus init`"])
    text, folder = read_text(file), file.parent.resolve()
    document = _parse(file, text)

    def describe(problems: list[Problem]) -> list[str]:
        marked = YAML().load(text) if problems else None
        return [f"{file}:{_line(marked, key)}: {'.'.join(map(str, key))}: {message}" for key, message in problems]

    try:
        pack = Pack.model_validate({k: v for k, v in document.items() if v is not None})
    except ValidationError as error:
        raise PackError(describe([explain(detail) for detail in error.errors()])) from None
    problems = [*checks.errors(pack), *(checks.code_errors(pack, folder) if with_code else ())]
    if len(revision_body(pack)) > limits.PACK_BYTES:
        problems.append((("name",), f"the pack is larger than {limits.PACK_BYTES} bytes; split it"))
    if problems:
        raise PackError(describe(problems))
    return PackFolder(pack, folder, describe(list(checks.warnings(pack))))


def _parse(file: Path, text: str) -> dict[str, Any]:
    try:
        document = YAML(typ="safe").load(text)
    except (YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or error
        remedy = "indent with plain spaces, and quote a value that holds ': ' or ${...}, or starts with {"
        raise PackError(
            [f"{file}:{mark.line + 1 if mark else 1}: this is not valid YAML: {problem}; {remedy}"]
        ) from None
    if not isinstance(document, dict):
        raise PackError([f"{file}:1: a pack is a mapping, which starts with `name: ...`"])
    return document


def _line(node: Any, key: Key) -> int:
    line = 0
    for step in key:
        try:
            line, node = node.lc.data[step][0], node[step]
        except (AttributeError, LookupError, TypeError):
            break
    return line + 1


def explain(detail: ErrorDetails) -> Problem:
    key = detail["loc"]
    if detail["type"] == "extra_forbidden":
        return key, f"unknown key; {suggest(key[-1], _keys_at(key[:-1]))}"
    if detail["type"] == "missing":
        return key, "this key is required; add it"
    if detail["type"] == "string_pattern_mismatch":
        return key, "write it as module:function" if key[-1] == "call" else "give a variable's name, and not its value"
    return key, detail["msg"].removeprefix("Value error, ").replace("Input should", "this should")


def _keys_at(key: Key) -> list[str]:
    """The keys that the section at this place may have."""
    section: type[BaseModel] = Pack
    steps = iter(key)
    for step in steps:
        if field := section.model_fields.get(str(step)):
            if typing.get_origin(field.annotation) is dict:
                next(steps, None)  # an entry's name, which may be that of a key
            section = _section_in(field.annotation) or section
    return list(section.model_fields)


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, typing.get_args(annotation))), None)
