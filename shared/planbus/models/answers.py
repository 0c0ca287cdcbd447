"""Finds the JSON in what a model wrote, and checks its shape."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from planbus.core import limits
from planbus.core.codec import Unreadable, decode

T = TypeVar("T")

_FENCED = re.compile(r"^[ \t]*```\w*[ \t]*\r?\n(.*?)^[ \t]*```", re.DOTALL | re.MULTILINE)


class BadAnswerError(ValueError):
    """The message is fed back to the model."""


def read_answer(text: str, shape: type[T]) -> T:
    if len(text) > limits.RESULT_BYTES:
        raise BadAnswerError(f"the answer is longer than {limits.RESULT_BYTES} characters")
    problem = "the answer is empty" if not text.strip() else "the answer holds no JSON object"
    for candidate in _candidates(text):
        try:
            value = decode(candidate)
        except Unreadable as error:
            problem = f"the answer is not valid JSON: {error}"
            continue
        if limits.too_deep(value, candidate.encode()):
            raise BadAnswerError(f"the answer nests deeper than {limits.NESTING} levels")
        try:
            return msgspec.convert(_without_nulls(value), shape, strict=False)
        except msgspec.ValidationError as error:
            raise BadAnswerError(str(error)) from None
    raise BadAnswerError(problem)


def without_thinking(text: str) -> str:
    """Some servers leave thinking in the content, and some drop its opening tag."""
    rest = text.split("</think>", 1)[-1]
    while rest.lstrip().startswith("<think>"):
        rest = rest.partition("</think>")[2]  # thinking that never ends leaves no answer
    return rest


def _candidates(text: str) -> Iterator[str]:
    if text.lstrip().startswith("{"):
        yield text
    rest = without_thinking(text)
    yield from (block for block in reversed(_FENCED.findall(rest)) if block.lstrip().startswith("{"))
    if "{" in rest:
        yield rest[rest.index("{") : rest.rfind("}") + 1]


def _without_nulls(value: Any) -> Any:
    """Servers in strict mode write null for a field that is left out."""
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("subtasks"), list):
        value["subtasks"] = [_without_nulls(subtask) for subtask in value["subtasks"]]
    return {key: item for key, item in value.items() if item is not None}
