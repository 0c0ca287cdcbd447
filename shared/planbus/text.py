"""Reading the files that people write."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from planbus.errors import PlanbusError

_SPACE = re.compile(r"\s*")
_LINE_END = re.compile(r"\r\n|\r|\n")


def read_text(path: Path) -> str:
    """`-` is standard input."""
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise PlanbusError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise PlanbusError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from None


def read_json_values(path: Path) -> list[tuple[str, Any]]:
    """The values in JSON Lines, a JSON array or JSON objects one after another, each with its place in the file.

    In JSON Lines, a broken line stands as a ValueError and costs only itself.
    """
    text = read_text(path)
    try:
        values = list(_one_after_another(text))
    except (ValueError, RecursionError) as error:
        lines = [(number, line) for number, line in enumerate(_LINE_END.split(text), 1) if line.strip()]
        values = [(number, _value_or_error(line)) for number, line in lines]
        if not any(
            isinstance(value, dict) and line[0] == "{" for (_, value), (_, line) in zip(values, lines, strict=True)
        ) or (text.lstrip().startswith("[")):
            raise PlanbusError(f"{path}:{getattr(error, 'lineno', 1)}: {_explain(error)}") from None
    return [
        (f"{path}:{line}, item {number}" if isinstance(value, list) else f"{path}:{line}", item)
        for line, value in values
        for number, item in enumerate(value if isinstance(value, list) else [value], 1)
    ]


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


_decoder = json.JSONDecoder(parse_constant=_refuse_constant)


def _one_after_another(text: str) -> Iterator[tuple[int, Any]]:
    start, end, line = 0, 0, 1
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line, start = line + text.count("\n", start, space.end()), space.end()
        value, end = _decoder.raw_decode(text, start)
        yield line, value


def _value_or_error(line: str) -> Any:
    try:
        return _decoder.decode(line)
    except (ValueError, RecursionError) as error:
        return ValueError(_explain(error))


def _explain(error: Exception) -> str:
    return f"not valid JSON: {getattr(error, 'msg', error)}"
