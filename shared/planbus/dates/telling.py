"""What a model is told about dates. This is on every request's path, so it is short and mostly cached."""

import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache

from planbus.core.pack import Dates
from planbus.dates import calendar_of, find_dates
from planbus.dates.periods import Period, Unit

LONGEST_TEXT = 4000
MOST_DATES = 20
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_HINT = re.compile(
    r"day|week|month|quarter|year|tomorrow|night|morning|afternoon|evening|since|td\b|christmas|thanksgiving|halloween|double"
    r"|[天日周週月年季号號期拜晚节旦庆双五夜]|\d[dw]\b"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|q\d)|\d/\d"
)
_RELATIVE_WORDS = "last next this past previous recent coming ago yesterday today tomorrow tonight since".split()  # noqa: SIM905
_RELATIVE_CHARACTERS = re.compile("[今昨明前后後上下本这這近去过過]")


def _written(period: Period) -> str:
    start, end = period
    return str(start) if start == end else f"{start}..{end}"


@lru_cache(maxsize=256)
def usual_ranges(today: date, settings: Dates) -> str:
    calendar = calendar_of(today, settings)
    ranges = {
        "this week": calendar.relative(Unit.WEEK, 0),
        "last week": calendar.relative(Unit.WEEK, -1),
        "last month": calendar.relative(Unit.MONTH, -1),
        "last 7 days": calendar.rolling(Unit.DAY, -7),
    }
    listed = ", ".join(f"{name} {_written(anchor.period)}" for name, anchor in ranges.items())
    yesterday = calendar.away(Unit.DAY, -1).period[0]
    return f"Today is {_WEEKDAYS[today.weekday()]} {today} ({settings.time_zone}); yesterday {yesterday}, {listed}."


def _is_relative(text: str) -> bool:
    if any(map(text.__contains__, _RELATIVE_WORDS)):
        return True
    return not text.isascii() and bool(_RELATIVE_CHARACTERS.search(text))


def dates_in(asked: Iterable[str], data: Iterable[object], today: date, settings: Dates) -> dict[str, str]:
    """What the phrases in a request mean. A value of its data is read only if it speaks from the present, since a
    record's bare "Friday" need not be this week's.
    """
    found: dict[str, str] = {}
    for hints, texts in (_HINT.search, asked), (_is_relative, data):
        for text in texts:
            if isinstance(text, str) and len(text) <= LONGEST_TEXT and hints(text.lower()):
                found |= _resolved(text, today, settings)
    return dict(list(found.items())[:MOST_DATES])


@lru_cache(maxsize=1024)  # the agents of one task read the same texts
def _resolved(text: str, today: date, settings: Dates) -> dict[str, str]:
    found = {span: _written((start, end)) for span, start, end in find_dates(text, today, settings)}
    return {span: meaning for span, meaning in found.items() if span != meaning}
