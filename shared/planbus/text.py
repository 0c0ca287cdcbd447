"""Reading the files that people write."""

import io
import json
import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from planbus.errors import PlanbusError

_SPACE = re.compile(r"\s*")


def read_text(path: Path) -> str:
    """`-` is standard input. Every kind of line end comes back as a line feed."""
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except OSError as error:
        raise PlanbusError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise PlanbusError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from None


def read_json_values(path: Path) -> list[tuple[str, Any]]:
    """The values in JSON Lines, a JSON array or JSON objects one after another, each with its place in the file.

    No two places are the same. In JSON Lines, a broken line stands as a ValueError and costs only itself.
    """
    text = read_text(path)
    try:
        values = list(_one_after_another(text))
    except _NotJsonError as error:
        lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
        values = [(number, _value_or_error(line)) for number, line in lines.items()]
        has_records = any(isinstance(value, dict) and lines[number][0] == "{" for number, value in values)
        if not has_records or text.lstrip().startswith("["):
            raise PlanbusError(f"{path}:{error.line}: {error}") from None
    items = [(line, item) for line, value in values for item in (value if isinstance(value, list) else [value])]
    on_line, seen = Counter(line for line, _ in items), Counter[int]()
    placed = []
    for line, item in items:
        seen[line] += 1
        placed.append((f"{path}:{line}, item {seen[line]}" if on_line[line] > 1 else f"{path}:{line}", item))
    return placed


class _NotJsonError(ValueError):
    def __init__(self, error: Exception, line: int) -> None:
        """`line` is where the value starts, for an error that has no place of its own."""
        problem, self.line = str(error), line
        if isinstance(error, json.JSONDecodeError):
            found = error.doc[error.pos : error.pos + 20].partition("\n")[0]
            problem = f"{error.msg.removesuffix(' at')} at column {error.colno}" + (f": {found!r}" if found else "")
            self.line = error.lineno
        super().__init__(f"not valid JSON: {problem}")


def _finite(written: str) -> float:
    """NaN and infinity would travel on as null."""
    if not math.isfinite(number := float(written)):
        raise ValueError(f"{written:.30} is not a finite number")
    return number


_decoder = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def _one_after_another(text: str) -> Iterator[tuple[int, Any]]:
    start, end, line = 0, 0, 1
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line, start = line + text.count("\n", start, space.end()), space.end()
        try:
            value, end = _decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise _NotJsonError(error, line) from None
        yield line, value


def _value_or_error(line: str) -> Any:
    try:
        return _decoder.decode(line)
    except (ValueError, RecursionError) as error:
        return _NotJsonError(error, 1)
