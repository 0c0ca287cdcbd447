"""Citations. A model cites a passage by its number, so it can only cite what it was given."""

import re
from typing import Any

from planbus.knowledge.hits import Hit
from planbus.models.answers import BadAnswerError
from planbus.worker.roles import given

_MARK = re.compile(r"`[^`]*`|[\[【]([1-9]\d{0,2}(?: ?[,，、] ?\d{1,3})*)[\]】]")
_UNFINISHED_MARK = re.compile(r"[\[【][\d ,，、]*$")


def as_offered(passages: list[Hit]) -> list[dict[str, Any]]:
    return [_offered(n, hit) for n, hit in enumerate(passages, 1)]


def _offered(n: int, hit: Hit) -> dict[str, Any]:
    """A sheet's row spells its columns out in its text, so those are not sent twice."""
    data = {name: value for name, value in hit.data.items() if f"{name}: {value}" not in hit.text}
    return given({"n": n, "from": hit.document, "heading": hit.heading, "text": hit.text, "data": data})


def without_marks(text: str) -> str:
    """An earlier turn's numbers stood for other passages."""
    return _MARK.sub(lambda match: "" if match[1] else match[0], text)


class Citations:
    """Renumbers an answer's marks in order of use, so that [1] is the first of its citations."""

    def __init__(self, passages: list[Hit]) -> None:
        self._passages = passages
        self._used: dict[int, int] = {}

    @property
    def cited(self) -> list[dict[str, str]]:
        return [self._passages[number - 1].citation for number in self._used]

    def take(self, text: str) -> str:
        return _MARK.sub(self._renumbered, text)

    def take_unfinished(self, text: str) -> str:
        return self.take(_UNFINISHED_MARK.sub("", text))

    def _renumbered(self, match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]  # code, where brackets are no citation
        numbers = [int(digits) for digits in re.findall(r"\d+", match[1])]
        if unknown := [number for number in numbers if not 1 <= number <= len(self._passages)]:
            raise BadAnswerError(f"it cites [{unknown[0]}], and there is no such passage")
        return "".join(f"[{self._used.setdefault(number, len(self._used) + 1)}]" for number in numbers)
