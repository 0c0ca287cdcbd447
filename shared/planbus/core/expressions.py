"""The two small languages of a plan.

A *path* such as `results.order.output.items[0]` picks a value. It serves `for_each` and `{{ references }}`.
An *expression* is CEL, and serves `when` and expression agents.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from planbus.core.codec import encode
from planbus.core.limits import EXPRESSION_CHARS, EXPRESSION_LOOPS

Path = tuple[str | int, ...]

ROOTS = ("context", "results", "item")
_STEP = re.compile(r"""\.([\w-]+)|\[(\d{1,9})\]|\['([^']*)'\]|\["([^"]*)"\]""")
_REFERENCE = re.compile(r"\{\{\s*((?:context|results|item)\b[^{}]*)\}\}")
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_BRACKET = re.compile(r"(\.\s*(?:all|exists\w*|map|filter|transform\w+)\s*)?\(|\)")
_READ = re.compile(
    rf"""(?<![\w.])(context|results)\b(?:\s*\.\s*(\w+)\b(?!\s*\()|\s*\[\s*(?:'([^']*)'|"([^"]*)")\s*\])?|{_STRING}"""
)


class ExpressionError(ValueError):
    pass


@lru_cache(maxsize=4096)
def parse_path(text: str) -> Path:
    text = text.strip()
    root = next((root for root in ROOTS if text.startswith(root)), "")
    path: list[str | int] = [root]
    position = len(root)
    while root and (step := _STEP.match(text, position)):
        path.append(int(step[2]) if step[2] else step[step.lastindex or 0])
        position = step.end()
    if not root or position < len(text) or (root != "item" and not isinstance([*path, 0][1], str)):
        raise ExpressionError(f"{text!r} is not a path such as results.ID.output.NAME, context.FIELD or item")
    return tuple(path)


def follow(path: Path, scope: Mapping[str, Any]) -> Any:
    value: Any = scope
    for depth, step in enumerate(path):
        if depth == 2 and path[0] == "results" and value["conclusion"] is None:
            return None  # a skipped subtask has nothing to give
        try:
            value = (None if isinstance(value, str) else value)[step]  # type: ignore[index]
        except (KeyError, IndexError, TypeError):
            raise ExpressionError(f"{'.'.join(map(str, path[: depth + 1]))} does not exist") from None
    return value


def references(value: Any) -> Iterator[Path]:
    """The paths that a text, or the texts inside a JSON value, refer to."""
    if isinstance(value, str):
        if "{{" in value:
            yield from (parse_path(text) for text in _REFERENCE.findall(value))
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from references(child)


def pieces(text: str, scope: Mapping[str, Any]) -> list[Any]:
    """A text's own parts, with the values that it refers to between them."""
    return [follow(parse_path(part), scope) if n % 2 else part for n, part in enumerate(_REFERENCE.split(text))]


def spell(values: list[Any]) -> str:
    return "".join(value if isinstance(value, str) else encode(value).decode() for value in values)


def fill_text(text: str, scope: Mapping[str, Any]) -> str:
    return spell(pieces(text, scope))


def fill(value: Any, scope: Mapping[str, Any]) -> Any:
    """Replace references. A text that is one reference takes the value's own type."""
    if isinstance(value, str):
        whole = _REFERENCE.fullmatch(value)
        return follow(parse_path(whole[1]), scope) if whole else fill_text(value, scope)
    if isinstance(value, dict):
        return {key: fill(child, scope) for key, child in value.items()}
    return [fill(child, scope) for child in value] if isinstance(value, list) else value


class Expression:
    """Compiled CEL. `reads` holds each (root, name) that it names, or (root,) where it takes all of one."""

    def __init__(self, text: str) -> None:
        import cel  # slow to import, and most plans have no condition

        if len(text) > EXPRESSION_CHARS:
            raise ExpressionError(f"the expression is longer than {EXPRESSION_CHARS} characters")
        try:
            self._program = cel.compile(text)
        except ValueError:
            raise ExpressionError(f"{text!r} is not valid CEL (join tests with &&, || and !)") from None
        self._code = re.sub(_STRING, "", text)
        if _loop_depth(self._code) > EXPRESSION_LOOPS:
            raise ExpressionError(f"all, exists, map and filter may nest only {EXPRESSION_LOOPS} deep")
        found = (match for match in _READ.finditer(text) if match[1])
        self.reads: list[Path] = [tuple(part for part in match.groups() if part is not None) for match in found]
        self._text = text

    def value(self, scope: dict[str, Any]) -> Any:
        try:
            return self._program.execute(scope)
        except KeyError:
            raise ExpressionError(f"{self._text!r} reads a key that does not exist; test it with has()") from None
        except Exception as error:
            raise ExpressionError(f"{self._text!r} cannot be evaluated ({type(error).__name__})") from None


def _loop_depth(code: str) -> int:
    """Each loop inside another multiplies the time, and nothing can interrupt CEL."""
    depths, deepest = [0], 0
    for match in _BRACKET.finditer(code):
        if match[0] == ")":
            depths = depths[:-1] or [0]
        else:
            depths.append(depths[-1] + bool(match[1]))
            deepest = max(deepest, depths[-1])
    return deepest


class Condition(Expression):
    """A `when`, which the machine itself evaluates."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        # CEL walks a map in an order that differs between processes, and a fold must not.
        if re.search(r"\.\s*(map|filter|transform\w+)\s*\(", self._code):
            raise ExpressionError("a condition cannot use map or filter; use exists or all")

    def holds(self, scope: dict[str, Any]) -> bool:
        answer = self.value(scope)
        if not isinstance(answer, bool):
            raise ExpressionError(f"{self._text!r} is neither true nor false")
        return answer


expression = lru_cache(maxsize=1024)(Expression)
condition = lru_cache(maxsize=1024)(Condition)
