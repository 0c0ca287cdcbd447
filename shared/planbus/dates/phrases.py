"""Joins what the rules find: neighbours into one phrase, and two phrases into a range."""

import re
import string
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import pairwise

from planbus.dates.chinese import CHINESE, SIMPLIFIED, number
from planbus.dates.english import ENGLISH
from planbus.dates.holidays import HOLIDAYS
from planbus.dates.periods import PARENT, Anchor, Calendar, Period, Piece, Slot, Unit, year
from planbus.dates.rules import DIGITS, END, START, YEAR, Rule
from planbus.dates.unread import UNREAD

NoSuchDate = (ValueError, OverflowError)

# One character for one, so that positions still hold in the text as it was written.
_PLAIN = (
    {code: chr(code - 0xFEE0).lower() for code in range(0xFF01, 0xFF5F)}
    | str.maketrans(string.ascii_uppercase + "\t\n\xa0\u3000–—", string.ascii_lowercase + "    --")
    | SIMPLIFIED
)
_GLUE = re.compile(r"[ ,]*(?:(?:of|in|on|'s) (?:the )?|的|\()?|[-/.]")
_TO = re.compile(r" *(?:-+|~|(?:up )?to|until|till?|through|thru|起?(?:一?直|截止?)?[到至]|(?P<and>and|和|与)) *")
_FROM = re.compile(r"(?:\b(?:from|(?P<between>between)|(?P<since>since)) (?:the )?|自?从|自)$")
_SINCE = re.compile(r" ?(?:以来|迄今|so far\b)")
_STARTING = re.compile("开始|起")
_WEEK_OF = re.compile(r"\bweek (?:of|commencing|beginning|starting) $")
_BETWEEN = re.compile("之间")
_UP_TO = "(?:-|~|to|until|till|through|and|到|至)"
_NUMBER_BEFORE = re.compile(rf"{START}(\d\d?|[一二三四五六七八九十]{{1,3}}) ?{_UP_TO} ?$", re.ASCII)
_NUMBER_AFTER = re.compile(rf" ?{_UP_TO} ?(\d\d?){END}(?! ?(?:[ap]m\b|点))", re.ASCII)
_YEAR_AFTER = re.compile(rf",? ({YEAR}){END}")
_DAYS_BEFORE = re.compile(rf"{START}(\d\d?) ?{_UP_TO} ?(\d\d?) (?:of |in )?$")
_SAME_PERIOD = re.compile(r"\b(?:same (?:period|time|day|week|month|quarter) (?:of |in )?$|(?<!at )this time $)")
_COMPARE = re.compile(r"\bcompar(?:e|ing)\b")
_WITH = re.compile(r" (?:with|to|and|against|vs|versus)\b")
_LIST = re.compile(r" *(?:,? ?(?:and|or)|vs\.?|versus|to|[,、&和与及或跟]|以及|对?比) *")
_LOOK = 30


@dataclass
class Phrase:
    start: int
    end: int
    pieces: list[Piece]
    weak: bool
    joined: list[Piece] | None = None

    @property
    def smallest(self) -> Piece:
        return min(self.pieces, key=lambda piece: piece.unit)

    @property
    def is_anchored(self) -> bool:
        return any(isinstance(piece, Anchor) for piece in self.pieces)


@cache
def _compiled(*, chinese: bool) -> list[tuple[re.Pattern[str], Rule]]:
    rules = UNREAD + DIGITS + ENGLISH + HOLIDAYS + (CHINESE if chinese else [])
    return [(re.compile(rule.pattern, re.ASCII), rule) for rule in rules]


def _atoms(text: str, calendar: Calendar) -> Iterator[Phrase]:
    """What the rules find, left to right. Of two that overlap, the earlier and then the longer wins."""
    found = [(m, rule) for pattern, rule in _compiled(chinese=not text.isascii()) for m in pattern.finditer(text)]
    end = 0
    for match, rule in sorted(found, key=lambda pair: (pair[0].start(), -pair[0].end(), pair[1].weak)):
        if match.start() >= end:
            try:
                joined = rule.joined(match, calendar) if rule.joined else None
                yield Phrase(*match.span(), rule.read(match, calendar), rule.weak, joined)
            except NoSuchDate:
                continue
            end = match.end()


def _fit(pieces: list[Piece]) -> bool:
    """Whether each piece can be a part of the next larger."""
    first, *rest = sorted(pieces, key=lambda piece: -piece.unit)
    units = {piece.unit for piece in pieces}
    if len(units) < len(pieces) or any(isinstance(piece, Anchor) for piece in rest):
        return False
    if Unit.DAY in units:
        return Unit.WEEK not in units or (len(units) == 2 and isinstance(first, Anchor))
    return first.unit <= Unit.WEEK or Unit.WEEK in units or units.isdisjoint({Unit.WEEKDAY, Unit.WEEKEND})


def _join(left: Phrase, right: Phrase, glue: str) -> list[Piece] | None:
    """A reading as a part, such as "last week" in "the last week of May", needs something larger to be part of."""
    largest = max(piece.unit for piece in left.pieces + right.pieces + (left.joined or []) + (right.joined or []))

    def readings(phrase: Phrase) -> list[list[Piece]]:
        joined = phrase.joined
        fits = joined and (isinstance(joined[0], Anchor) or (joined[0].unit < largest and "," not in glue))
        return [joined, phrase.pieces] if joined and fits else [phrase.pieces]

    return next((a + b for a in readings(left) for b in readings(right) if _fit(a + b)), None)


def _phrases(text: str, calendar: Calendar) -> list[Phrase]:
    phrases: list[Phrase] = []
    for atom in _atoms(text, calendar):
        last = phrases[-1] if phrases else None
        glue = last and _GLUE.fullmatch(text, last.end, atom.start)
        if last and not (last.pieces and atom.pieces):
            link = glue or _TO.fullmatch(text, last.end, atom.start)
            if link and "," not in link[0] and not link.groupdict().get("and"):
                phrases[-1] = Phrase(last.start, atom.end, [], weak=False)
            else:
                phrases.append(atom)
        elif last and glue and (pieces := _join(last, atom, glue[0])):
            phrases[-1] = Phrase(last.start, atom.end, pieces, weak=False)
        else:
            phrases.append(atom)
    return [phrase for phrase in phrases if phrase.pieces]


def _with_bare_numbers(text: str, phrases: list[Phrase]) -> Iterator[Phrase]:
    """In "4 to 22 May", "May 4-22" and "3到5月", a bare number is of the same unit as the other end."""
    done = 0
    for phrase, following in zip(phrases, [*(phrase.start for phrase in phrases[1:]), len(text)], strict=False):
        unit, near = phrase.smallest.unit, max(done, phrase.start - _LOOK)
        counted = isinstance(phrase.smallest, Slot) and unit is not Unit.WEEKDAY and not phrase.weak
        if unit is Unit.MONTH and (days := _DAYS_BEFORE.search(text, near, phrase.start)):
            yield Phrase(*days.span(1), [Slot(Unit.DAY, int(days[1]))], weak=True)
            phrase = Phrase(days.start(2), phrase.end, [*phrase.pieces, Slot(Unit.DAY, int(days[2]))], weak=False)
        elif counted and text[phrase.start].isnumeric() and (before := _NUMBER_BEFORE.search(text, near, phrase.start)):
            yield Phrase(*before.span(1), [Slot(unit, number(before[1]))], weak=True)
        yield phrase
        done = phrase.end
        after = _NUMBER_AFTER.match(text, phrase.end) if counted and unit is Unit.DAY else None
        if after and after.end() <= following:
            done = after.end()
            pieces: list[Piece] = [Slot(unit, int(after[1]))]
            if not phrase.is_anchored and (stated := _YEAR_AFTER.match(text, done)):
                pieces += [year(int(stated[1])), *(piece for piece in phrase.pieces if piece.unit is Unit.MONTH)]
            yield Phrase(*after.span(1), pieces, weak=True)


def _completed(phrase: Phrase, other: Phrase) -> list[Piece]:
    """One end of a range takes the larger pieces that only the other states."""
    largest = max(piece.unit for piece in phrase.pieces)
    pieces = phrase.pieces + [piece for piece in other.pieces if piece.unit > max(largest, other.smallest.unit)]
    return pieces if _fit(pieces) else phrase.pieces


def _between(first: Phrase, last: Phrase, calendar: Calendar) -> Period:
    if first.weak and last.weak and abs(calendar.resolve(first.pieces)[0].year - calendar.today.year) > 25:
        raise ValueError("more likely two amounts")
    if last.is_anchored and not first.is_anchored:
        end = calendar.resolve(last.pieces)[1]
        return calendar.resolve(first.pieces, before=end)[0], end
    start = calendar.resolve(_completed(first, last))[0]
    end = calendar.resolve(last.pieces, after=start)[1]
    if end < start:
        raise ValueError("the range runs backwards")
    return start, end


def _is_range(text: str, first: Phrase, last: Phrase, lead: re.Match[str] | None) -> bool:
    link = _TO.fullmatch(text, first.end, last.start)
    if not link or (link["and"] and not (lead and lead["between"]) and not _BETWEEN.match(text, last.end)):
        return False
    compares = _COMPARE.search(text, max(first.start - _LOOK, 0), first.start) and not _WITH.match(text, last.end)
    if compares and not lead and link[0] == " to ":
        return False
    return not (first.weak and last.weak) or lead is not None or first.smallest.unit is Unit.YEAR


def _lead(text: str, phrase: Phrase) -> re.Match[str] | None:
    return _FROM.search(text, max(phrase.start - _LOOK, 0), phrase.start)


def _borrow(phrase: Phrase, other: Phrase, calendar: Calendar) -> None:
    """It takes the other's year, month or week, unless that is further off than reading the two in their order."""
    unit, pieces = phrase.smallest.unit, _completed(phrase, other)
    if pieces == phrase.pieces or unit is not other.smallest.unit or (phrase.weak and unit is not Unit.MONTH):
        return
    with suppress(*NoSuchDate):
        near = calendar.resolve(other.pieces)[0]
        order = {"after" if phrase.start > other.start else "before": near}
        starts = calendar.resolve(pieces)[0], calendar.resolve(phrase.pieces, **order)[0]
        if near not in starts:  # "March against March 2025" is two years
            parent = PARENT.get(max(piece.unit for piece in phrase.pieces), Unit.YEAR)
            whole = calendar.around(min(starts, key=lambda start: abs(start - near)), parent)
            phrase.pieces, phrase.weak = [Anchor(parent, whole), *phrase.pieces], False


def _complete_lists(text: str, phrases: list[Phrase], calendar: Calendar) -> None:
    """In 2025年3月和5月 and "Q1 vs Q2 2025", the year is said once for both."""
    pairs = [
        (a, b)
        for a, b in pairwise(phrases)
        if _LIST.fullmatch(text, a.end, b.start) and not _is_range(text, a, b, _lead(text, a))
    ]
    for first, second in pairs:
        _borrow(second, first, calendar)
    for first, second in reversed(pairs):
        if text[second.start : second.end].isascii():  # Chinese says the larger piece first
            _borrow(first, second, calendar)


def scan(written: str, calendar: Calendar) -> Iterator[tuple[str, date, date]]:
    text = written.translate(_PLAIN)
    phrases = list(_with_bare_numbers(text, _phrases(text, calendar)))
    _complete_lists(text, phrases, calendar)
    phrases.reverse()
    while phrases:
        phrase = phrases.pop()
        near, lead = max(phrase.start - _LOOK, 0), _lead(text, phrase)
        start, end = lead.start() if lead else phrase.start, phrase.end
        try:
            if phrases and _is_range(text, phrase, phrases[-1], lead):
                other = phrases.pop()
                period, end = _between(phrase, other, calendar), other.end
            elif phrase.weak or text.startswith("同期", end) or _SAME_PERIOD.search(text, near, phrase.start):
                continue  # "the same period last year" is not last year
            elif (tail := _SINCE.match(text, end) or (lead and _STARTING.match(text, end))) or (lead and lead["since"]):
                first, last = calendar.resolve(phrase.pieces, before=calendar.today)
                period, end = (first, calendar.today if first <= calendar.today else last), tail.end() if tail else end
            elif phrase.smallest.unit is Unit.DAY and (week := _WEEK_OF.search(text, near, phrase.start)):
                period, start = calendar.around(calendar.resolve(phrase.pieces)[0], Unit.WEEK), week.start()
            else:
                period, start = calendar.resolve(phrase.pieces), phrase.start
        except NoSuchDate:
            continue
        if period[0] <= period[1]:
            yield written[start:end], *period
