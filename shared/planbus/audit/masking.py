"""Keeps the values of a task's sensitive fields out of what people are shown."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

from msgspec import Raw

from planbus.core.codec import decode
from planbus.core.pack import Pack

HIDDEN = "[hidden]"
SHORT = 4
"""A shorter value is hidden only where it stands alone: inside other words, it would be everywhere."""

NAMES = frozenset({
    "task_id", "task_type", "uid", "subtask_id", "agent_type", "dependencies", "ticket_id", "plan_hash", "subject",
    "state", "type", "kind", "status", "choices", "revision", "revisions", "fields", "to", "id", "run", "key",
    "idempotency_key", "name", "tool", "hash", "prev", "history_hash", "signature", "retry_of",
})  # fmt: skip
"""What planbus itself names things by. People and scripts need these whole."""
DATA = frozenset({"context", "input", "input_data", "output", "arguments", "item", "data"})
"""Below these keys everything is the task's own, numbers and keys included."""


class Mask:
    """With no fields, it changes nothing."""

    def __init__(self, packs: Iterable[Pack] = (), context: Mapping[str, Raw] | None = None) -> None:
        self._fields = {name for pack in packs for name in pack.sensitive}
        values = [decode(value) for name, value in (context or {}).items() if name in self._fields]
        found = {spelling.strip() for leaf in _leaves(values) for spelling in _spellings(leaf)} - {""}
        self._secrets = sorted(found, key=lambda secret: (-len(secret), secret))
        self._lowered = list(map(_lower, self._secrets))
        self._pattern = re.compile("|".join(map(_pattern_for, self._secrets)), re.IGNORECASE)

    @property
    def hides(self) -> bool:
        return bool(self._secrets)

    def text(self, text: str) -> str:
        if not self._secrets:
            return text
        *clipped, last = self._pattern.sub(HIDDEN, text).split("…")
        return "…".join([*map(self._without_stump, clipped), last])

    def unfinished(self, text: str) -> str:
        """A text that is still being written, and may end in the first part of a value."""
        return self.text(f"{text}…").removesuffix("…")

    def _without_stump(self, text: str) -> str:
        """The machine clips long texts, and may do so in the middle of a value."""
        start = len(text)
        lowered = _lower(text)
        for secret in self._lowered:
            at = lowered.find(secret[:SHORT], max(len(text) - len(secret), 0))
            while at >= 0 and not secret.startswith(lowered[at:]):
                at = lowered.find(secret[:SHORT], at + 1)
            start = min(start, at) if at >= 0 else start
        return text[:start] + HIDDEN if start < len(text) else text

    def over(self, value: Any) -> Any:
        """A view, a plan or a history record, as decoded JSON."""
        if not self._fields:
            return value
        if isinstance(value, dict):
            return {key: self._member(key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.over(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def _member(self, key: str, value: Any) -> Any:
        if key in DATA:
            return self.data(value)
        # Findings are keyed by subtask ID, which may be any word.
        return value if key in NAMES and not isinstance(value, dict) else self.over(value)

    def data(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(k): HIDDEN if k in self._fields else self.data(v) for k, v in value.items()}
        if isinstance(value, list):
            return [self.data(item) for item in value]
        if isinstance(value, str):
            return self.text(value)
        return HIDDEN if type(value) in (int, float) and self.text(str(value)) != str(value) else value


def _lower(text: str) -> str:
    """Letter for letter: İ would become two, and a final Σ another letter than one inside a word."""
    return text.replace("İ", "i").replace("Σ", "σ").lower()


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _spellings(text: str) -> set[str]:
    """As it is, and as a JSON text, an exception's message or a URL would hold it."""
    escaped = {json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1], repr(text)[1:-1]}
    return {text, *escaped, quote(text), quote(text, safe=""), quote_plus(text)}


def _pattern_for(secret: str) -> str:
    return re.escape(secret) if len(secret) >= SHORT else f"(?<![a-z0-9]){re.escape(secret)}(?![a-z0-9])"
