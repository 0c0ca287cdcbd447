"""Dates in Chinese and English text, resolved by code so that no model has to count days."""

from datetime import date, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from planbus.core.pack import Dates
from planbus.dates.periods import Calendar

__all__ = ["DateRange", "Dates", "calendar_of", "find_dates", "local_time"]


class DateRange(NamedTuple):
    span: str
    start: date
    end: date
    """Included."""


def local_time(ms: int, settings: Dates) -> datetime:
    return datetime.fromtimestamp(ms / 1000, ZoneInfo(settings.time_zone))


def calendar_of(today: date, settings: Dates) -> Calendar:
    first_weekday = 0 if settings.week_starts == "monday" else 6
    return Calendar(today, first_weekday, settings.last_days_include_today, settings.prefer == "past")


def find_dates(text: str, today: date, settings: Dates | None = None) -> list[DateRange]:
    """Each day or range that the text names, in order."""
    from planbus.dates.phrases import scan  # most requests name no date, and need no grammar

    return [DateRange(*found) for found in scan(text, calendar_of(today, settings or Dates()))]
