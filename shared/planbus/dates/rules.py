"""A rule finds pieces of a date in a text. These ones read digits, in any language."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from planbus.dates.periods import Anchor, Calendar, Piece, Slot, Unit, year

Match = re.Match[str]
Reader = Callable[[Match, Calendar], list[Piece]]


@dataclass(frozen=True)
class Rule:
    """Patterns are for lower case. `read` raises ValueError where what matched is no date.

    It gives no pieces for words that make the date beside them unreadable.
    """

    pattern: str
    read: Reader
    weak: bool = False
    """Whether it is a date only beside another: "may", "the 3rd", "2019"."""
    joined: Reader | None = None
    """What it means beside another, if that differs: "the last 5 days" of March."""


def month_and_day(month: int, day: int) -> list[Piece]:
    if not (1 <= month <= 12 and 1 <= day <= 31):
        raise ValueError("no such date")
    return [Slot(Unit.MONTH, month), Slot(Unit.DAY, day)]


def decade(start: int) -> list[Piece]:
    return [Anchor(Unit.DAY, (year(start).period[0], year(start + 9).period[1]))]


def _either_order(match: Match, _: Calendar) -> list[Piece]:
    """The month comes first, unless it cannot."""
    first, second = int(match["first"]), int(match["second"])
    return month_and_day(second, first) if first > 12 else month_and_day(first, second)


def _year_first(match: Match, _: Calendar) -> list[Piece]:
    return [year(int(match["year"])), *month_and_day(int(match["month"]), int(match["day"]))]


def _month_of_year(match: Match, _: Calendar) -> list[Piece]:
    return [year(int(match["year"])), Slot(Unit.MONTH, int(match["month"]))]


YEAR = r"(?:19|20)\d\d"
START = r"(?<![\w$¥€£#])(?<!\d[.,:/])(?<![a-z]-)"
END = r"(?![\w%元块万])(?![.,:/]\d)"
"""Digits inside an amount, a time, a version or an ID are no date."""
_MONTH = r"(?P<month>1[0-2]|0?[1-9])"
_PAIR = r"(?P<first>\d\d?)(?P<mark>[-/.·])(?P<second>\d\d?)"

DIGITS = [
    Rule(rf"{START}(?P<year>{YEAR}) ?([-/.·\\ ]) ?{_MONTH} ?\2 ?(?P<day>\d\d?)(?:[日号]|(?=t\d)|{END})", _year_first),
    Rule(rf"{START}(?P<year>{YEAR})(?P<month>\d\d)(?P<day>\d\d){END}", _year_first),
    Rule(
        rf"{START}{_PAIR}(?P=mark)(?P<year>{YEAR}|(?<!\.)\d\d){END}",
        lambda m, c: [c.short_year(int(m["year"])), *_either_order(m, c)],
    ),
    Rule(rf"{START}(?P<year>{YEAR})[-/.]{_MONTH}(?:月份?|{END})", _month_of_year),
    Rule(rf"{START}{_MONTH}[-/](?P<year>{YEAR}){END}", _month_of_year),
    Rule(rf"{START}(?!24/7|1/[234]\b|3/4\b)(?P<first>\d\d?)/(?P<second>\d\d?){END}(?! stars)", _either_order),
    Rule(rf"{START}(?P<first>\d\d?)/(?P<second>\d\d?){END}", _either_order, weak=True),
    Rule(
        rf"{START}(?P<first>\d\d?)/(?P<second>\d\d?),(?P<year>{YEAR}|\d\d){END}",
        lambda m, c: [c.short_year(int(m["year"])), *_either_order(m, c)],
    ),
    Rule(rf"(?<=\d[-~到至])(?P<first>\d\d?)\.(?P<second>\d\d?){END}", _either_order, weak=True),
    Rule(rf"(?<=\bon ){_PAIR}{END}(?!-)", _either_order),
    Rule(rf"{START}(?<!月){_PAIR}[日号]", _either_order),
    Rule(rf"(?<![\d$¥€£#])(?<!\d[.,])({YEAR})(?![\d%元块万])(?![.,]\d)", lambda m, _: [year(int(m[1]))], weak=True),
    Rule(r"(?<![a-z])q([1-4])(?![a-z\d])(?:季度)?", lambda m, _: [Slot(Unit.QUARTER, int(m[1]))]),
    Rule(r"\b([1-4])q\b", lambda m, _: [Slot(Unit.QUARTER, int(m[1]))], weak=True),
    Rule(r"\b([12])h\b", lambda m, _: [Slot(Unit.HALF, int(m[1]))], weak=True),
    Rule(r"(?<![a-z])h([12])\b", lambda m, _: [Slot(Unit.HALF, int(m[1]))], weak=True),
]
