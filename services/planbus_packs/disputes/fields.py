"""Reads a dispute's fields."""

import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from .findings import CannotTellError

COMPLAINTS = ("not_received", "late", "damaged", "defective", "wrong_item", "incomplete", "overcharged", "unwanted")


def slug(value: object) -> str:
    """'Not received' and 'NOT-RECEIVED' are both not_received."""
    return "_".join(re.findall(r"[^\W_]+", str(value).casefold()))


class Fields:
    """Reads the forms that have one meaning. Any other, such as 03/04/2026 or 1,299, is refused by name."""

    def __init__(self, values: object, place: str = "") -> None:
        if not isinstance(values, dict):
            raise CannotTellError(f"{place} must be an object")
        self.values = {slug(key): value for key, value in values.items() if value not in (None, "")}
        self.prefix = f"{place}." if place else ""

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def __getitem__(self, name: str) -> Any:
        if name not in self.values:
            raise CannotTellError(f"{self.prefix}{name} is missing")
        return self.values[name]

    def refuse(self, name: str, wanted: str) -> CannotTellError:
        return CannotTellError(f"{self.prefix}{name} is {self[name]!r:.60}, which is not {wanted}")

    def text(self, name: str) -> str:
        if type(self[name]) not in (str, int) or not slug(self[name]):
            raise self.refuse(name, "text")
        return str(self[name]).strip()

    def choice(self, name: str, choices: tuple[str, ...]) -> str:
        if (found := slug(self.text(name))) not in choices:
            raise self.refuse(name, f"one of {', '.join(choices)}")
        return found

    def number(self, name: str) -> Decimal:
        pattern = r"[$€£¥]? ?(\d{1,15}(?:\.\d{1,20})?|\d{1,3}(?:,\d{3}){1,4}\.\d+)"
        if not (match := re.fullmatch(pattern, str(self[name]).strip())):
            raise self.refuse(name, "a number such as 1299.50")
        return Decimal(match[1].replace(",", ""))

    def day(self, name: str) -> date:
        written = str(self[name]).strip()
        with suppress(ValueError):
            return datetime.fromisoformat(written).date()
        for form in ("%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"):
            with suppress(ValueError):
                return datetime.strptime(written, form).date()
        raise self.refuse(name, "a date such as 2026-03-04")
