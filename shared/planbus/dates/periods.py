"""The calendar that both languages are read into.

A date phrase is a few *pieces*, in any order. An `Anchor` stands alone: "last month", "2026". A `Slot` picks a part of
the next larger piece: "March", "the 12th", "Friday".
"""

from calendar import monthrange
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from enum import IntEnum

Period = tuple[date, date]
"""Both ends are included."""

ONE_DAY = timedelta(days=1)


class Unit(IntEnum):
    DAY = 0
    WEEKDAY = 1
    WEEKEND = 2
    WEEK = 3
    THIRD = 4
    """Of a month: the 1st to the 10th, the 11th to the 20th, or the rest."""
    HALF_MONTH = 5
    """The 1st to the 15th, or the rest."""
    MONTH = 6
    QUARTER = 7
    HALF = 8
    YEAR = 9


MONTHS = {Unit.MONTH: 1, Unit.QUARTER: 3, Unit.HALF: 6, Unit.YEAR: 12}
DAYS = {Unit.THIRD: 10, Unit.HALF_MONTH: 15}
"""In each part of a month but its last."""
PARENT = dict.fromkeys((Unit.DAY, *DAYS), Unit.MONTH) | {Unit.WEEKDAY: Unit.WEEK, Unit.WEEKEND: Unit.WEEK}
"""What a slot is part of, where that is not a year."""


@dataclass(frozen=True)
class Anchor:
    unit: Unit
    period: Period


@dataclass(frozen=True)
class Slot:
    unit: Unit
    number: int
    """From 1, or -1 for the last. Monday is 1."""
    count: int = 1
    """How many, for "the first three months" and "the last five days"."""
    weekday: int = 0
    """For a day that is "the second Friday"."""
    days_later: int = 0
    """For a day that follows such a one."""


Piece = Anchor | Slot


def shift(day: date, unit: Unit, count: int) -> date:
    if unit not in MONTHS:
        return day + timedelta(days=count * (7 if unit is Unit.WEEK else 1))
    year, month = divmod(day.year * 12 + day.month - 1 + count * MONTHS[unit], 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def year(number: int) -> Anchor:
    return Anchor(Unit.YEAR, (date(number, 1, 1), date(number, 12, 31)))


@dataclass(frozen=True)
class Calendar:
    """Its methods raise ValueError or OverflowError for a date that does not exist."""

    today: date
    first_weekday: int = 0
    includes_today: bool = False
    prefers_past: bool = True

    def around(self, day: date, unit: Unit) -> Period:
        if unit in MONTHS:
            day = date(day.year, day.month - (day.month - 1) % MONTHS[unit], 1)
        elif unit is Unit.WEEK:
            day -= timedelta(days=(day.weekday() - self.first_weekday) % 7)
        return day, shift(day, unit, 1) - ONE_DAY

    def relative(self, unit: Unit, count: int) -> Anchor:
        """This one, or the one that is `count` after it."""
        return Anchor(unit, self.around(shift(self.today, unit, count), unit))

    def away(self, unit: Unit, count: int) -> Anchor:
        """The day that is "three months ago", or "in two weeks". Quarters are counted whole."""
        if unit is Unit.QUARTER:
            return self.relative(unit, count)
        day = shift(self.today, unit, count)
        return Anchor(Unit.DAY, (day, day))

    def rolling(self, unit: Unit, count: int) -> Anchor:
        """The last `-count` units, or the next `count`. Quarters are counted whole."""
        if unit is Unit.QUARTER:
            return self.whole(unit, count)
        edge = self.today + ONE_DAY if self.includes_today == (count < 0) else self.today
        start, after = sorted((edge, shift(edge, unit, count)))
        return Anchor(Unit.DAY, (start, after - ONE_DAY))

    def whole(self, unit: Unit, count: int) -> Anchor:
        """The `-count` complete units before this one, or the `count` after it."""
        first, last = (count, -1) if count < 0 else (1, count)
        return Anchor(Unit.DAY, (self.relative(unit, first).period[0], self.relative(unit, last).period[1]))

    def to_date(self, unit: Unit) -> Anchor:
        return Anchor(Unit.DAY, (self.around(self.today, unit)[0], self.today))

    def rest_of(self, unit: Unit) -> Anchor:
        return Anchor(Unit.DAY, (self.today, self.around(self.today, unit)[1]))

    def short_year(self, number: int) -> Anchor:
        """Two digits mean the year that is at most twenty ahead."""
        latest = self.today.year + 20
        return year(number if number >= 100 else latest - (latest - number) % 100)

    def resolve(self, pieces: Sequence[Piece], *, after: date | None = None, before: date | None = None) -> Period:
        """With no anchor, the nearest reading that ends no sooner than `after`, or starts no later than `before`."""
        if any(piece.unit is Unit.DAY for piece in pieces):  # in "Monday, 4 January", the weekday adds nothing
            pieces = [piece for piece in pieces if piece.unit is not Unit.WEEKDAY]
        first, *rest = sorted(pieces, key=lambda piece: -piece.unit)
        if isinstance(first, Anchor):
            return self._narrow(first.period, rest)
        if not after and not before:
            after, before = (None, self.today) if self.prefers_past else (self.today, None)
        parent, near = PARENT.get(first.unit, Unit.YEAR), after or before or self.today
        for count in range(9):  # the 29th of February can be eight years away
            whole = self.around(shift(near, parent, count if after else -count), parent)
            try:
                start, end = self._narrow(whole, [first, *rest])
            except ValueError:
                continue
            if end >= near if after else start <= near:
                return start, end
        raise ValueError("no such date")

    def _narrow(self, period: Period, slots: Sequence[Piece]) -> Period:
        for slot in slots:
            assert isinstance(slot, Slot)
            period = self._part(period, slot)
        return period

    def _part(self, whole: Period, slot: Slot) -> Period:
        (start, end), unit, number = whole, slot.unit, slot.number
        if unit is Unit.WEEKDAY:
            day = start + timedelta(days=(number - 1 - start.weekday()) % 7)
            return day, day
        if slot.weekday:
            days = (start + timedelta(days=n) for n in range((end - start).days + 1))
            (day,) = [day for day in days if day.isoweekday() == slot.weekday][number - (number > 0) :][:1]
            day += timedelta(days=slot.days_later)
            return day, day
        if unit is Unit.WEEKEND:
            saturday = start + timedelta(days=(5 - start.weekday()) % 7)
            return saturday, saturday + ONE_DAY
        if unit in DAYS:
            until = number * DAYS[unit]
            return start.replace(day=until - DAYS[unit] + 1), end if until == 30 else start.replace(day=until)
        if unit is Unit.WEEK:  # as in ISO 8601, a week belongs where most of its days are
            start, end = start + 3 * ONE_DAY, end - 3 * ONE_DAY
        elif unit is Unit.MONTH and number > 0 and slot.count == 1:
            start = start.replace(month=1)  # March is the third of its year, whatever else it is part of
        first = shift(end, unit, 1 - slot.count) if number < 0 else shift(start, unit, number - 1)
        last = self.around(shift(first, unit, slot.count - 1), unit)
        if not number or not slot.count or first < whole[0] or last[0] > end:
            raise ValueError("no such date")
        return self.around(first, unit)[0], last[1]
