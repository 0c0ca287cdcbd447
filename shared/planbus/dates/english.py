"""Dates in English."""

from planbus.dates.periods import Anchor, Calendar, Piece, Slot, Unit, year
from planbus.dates.rules import END, START, YEAR, Match, Rule, decade, month_and_day

_CARDINALS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for words in (_CARDINALS, _ORDINALS) for n, word in enumerate(words.split(), 1)}
_VALUES |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_VALUES |= {"a": 1, "an": 1, "couple": 2, "twentieth": 20, "thirtieth": 30, "last": -1, "final": -1}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_UNITS = {"d": Unit.DAY, "w": Unit.WEEK, "m": Unit.MONTH, "q": Unit.QUARTER, "y": Unit.YEAR, "h": Unit.HALF}
_SHIFTS = {"this": 0, "current": 0, "the": 0, "next": 1, "following": 1, "coming": 1, "upcoming": 1}
_DAYS = {"yesterday": -1, "last": -1, "tomorrow": 1, "tmr": 1}


def _any(words: str) -> str:
    return f"(?:{'|'.join(sorted(words.split(), key=len, reverse=True))})"


COUNT = rf"(?P<n>\d{{1,4}}|{_any(_TENS)}(?:[ -]{_any(_CARDINALS)})?|{_any(_CARDINALS)}|couple(?: of)?|an?)"
_NTH = rf"\d\d?(?:st|nd|rd|th)|(?:(?:twenty|thirty)[ -])?{_any(_ORDINALS)}|twentieth|thirtieth"
_DAY = rf"(?P<day>{_NTH}|\d\d?|(?:twenty|thirty)(?:[ -]{_any(_CARDINALS)})?|{_any(_CARDINALS)})"
_UNIT = r"(?P<unit>day|week|wk|month|quarter|year|yr)"
_SURE_MONTH = _any("january february april june july august september october november december")
_MONTH = rf"(?P<month>{_SURE_MONTH}|march|(?:sept|{'|'.join(_MONTHS)})(?:\.(?= ?\d))?)"
_SURE_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_WEEKDAY = rf"(?P<weekday>{_SURE_WEEKDAY}|tues|weds|thurs?|{'|'.join(_WEEKDAYS)})"
_BACK = r"last|past|previous|prior|preceding|trailing|recent"
_SHIFT = rf"(?:this )?(?P<shift>{_BACK}|this|current|next|following|coming|upcoming)"
_CUE = r"(?:(?<=\bin )|(?<=\bduring )|(?<=\bsince )|(?<=\bfor )|(?<=\bof )|(?<=\buntil )|^(?=\w+$))"


def _number(text: str) -> int:
    if text[0].isdigit():
        return int(text.rstrip("stndrh"))
    return sum(_VALUES.get(word, 0) for word in text.replace("-", " ").split())


def _unit(match: Match) -> Unit:
    return _UNITS[match["unit"][0]]


def _shift(match: Match) -> int:
    return _SHIFTS.get(match["shift"], -1)


def _month(match: Match) -> int:
    return _MONTHS.index(match["month"][:3]) + 1


def _weekday(match: Match, _: Calendar) -> list[Piece]:
    return [Slot(Unit.WEEKDAY, _WEEKDAYS.index(match["weekday"][:3]) + 1)]


def _shifted_weekday(match: Match, calendar: Calendar) -> list[Piece]:
    """Last Friday is last week's. This past Friday, and the coming one, are the nearest."""
    pieces, today = _weekday(match, calendar), calendar.relative(Unit.DAY, _shift(match)).period[0]
    if match["shift"] == "past":
        return [Anchor(Unit.DAY, calendar.resolve(pieces, before=today))]
    if match["shift"].endswith("coming"):
        return [Anchor(Unit.DAY, calendar.resolve(pieces, after=today))]
    return [calendar.relative(Unit.WEEK, _shift(match)), *pieces]


def _date(match: Match, _: Calendar) -> list[Piece]:
    return month_and_day(_month(match), _number(match["day"]))


def _month_alone(match: Match, _: Calendar) -> list[Piece]:
    return [Slot(Unit.MONTH, _month(match))]


def _bare_year(match: Match, calendar: Calendar) -> list[Piece]:
    if abs(int(match[0]) - calendar.today.year) > 20:
        raise ValueError("more likely an amount")
    return [year(int(match[0]))]


def _from_day(match: Match, calendar: Calendar) -> list[Piece]:
    """As in "two days before yesterday"."""
    count = _number(match["n"] or "a") * (7 if match["unit"] == "week" else 1)
    return [calendar.away(Unit.DAY, _DAYS.get(match["day"], 0) + (-count if match["way"] == "before" else count))]


def _distance(match: Match) -> tuple[Unit, int]:
    return _unit(match), _number(match["n"]) * (-1 if match["back"] else 1)


def _last_part(match: Match, _: Calendar) -> list[Piece]:
    return [Slot(_unit(match), -1, _number(match.groupdict().get("n") or "a"))] if match["shift"] == "last" else []


def _nth_weekday(match: Match, _: Calendar) -> list[Piece]:
    number = _number(match.groupdict().get("n") or match["shift"])
    return [Slot(Unit.DAY, number, weekday=_WEEKDAYS.index(match["weekday"][:3]) + 1)] if number else []


def _rolling(match: Match, calendar: Calendar) -> list[Piece]:
    return [calendar.rolling(_unit(match), _number(match["n"]) * (_shift(match) or -1))]


ENGLISH = [
    Rule(
        r"\b(today|tonight|yesterday|tomorrow|tmr|last(?= night)|this(?= (?:morning|afternoon|evening)))(?: night| "
        r"morning| afternoon| evening)?\b",
        lambda m, c: [c.away(Unit.DAY, _DAYS.get(m[1], 0))],
    ),
    Rule(
        rf"\b(?:the |{COUNT} )?(?P<unit>day|week)s? (?P<way>before|after|from) (?P<day>yesterday|today|tomorrow)\b",
        _from_day,
    ),
    Rule(r"\b(?:now|date|(?:the )?present)\b", lambda m, c: [c.away(Unit.DAY, 0)], weak=True),
    Rule(rf"\b{_SHIFT} (?:calendar )?{_UNIT}\b", lambda m, c: [c.relative(_unit(m), _shift(m))], joined=_last_part),
    Rule(r"\bthe past (?P<unit>week|month|year)\b", lambda m, c: [c.rolling(_unit(m), -1)]),
    Rule(rf"(?<=\bof )the (?!day){_UNIT}\b(?! \d)", lambda m, c: [c.relative(_unit(m), 0)], weak=True),
    Rule(
        rf"\b(?:the )?{_UNIT} (?:before (?P<back>last)|after next)\b(?: (?P=unit)\b)?",
        lambda m, c: [c.relative(_unit(m), -2 if m["back"] else 2)],
    ),
    Rule(rf"\b{_SHIFT} {COUNT}[ -]?{_UNIT}s?\b", _rolling, joined=_last_part),
    Rule(
        rf"\b(?:the )?(?P<edge>first|final) (?:{COUNT} )?{_UNIT}s?\b",
        lambda m, c: [Slot(_unit(m), _number(m["edge"]), _number(m["n"] or "a"))],
        weak=True,
    ),
    Rule(rf"\b{COUNT} {_SHIFT} {_UNIT}s\b", _rolling),
    Rule(rf"\b{_SHIFT} (?P<n>\d{{1,3}})(?P<unit>[dw])\b", _rolling),
    Rule(
        rf"\b{_SHIFT} (?:{COUNT} )?(?:full|complete|whole) (?:calendar )?{_UNIT}s?\b",
        lambda m, c: [c.whole(_unit(m), _number(m["n"] or "a") * (_shift(m) or -1))],
    ),
    Rule(r"\b(?:the )?(?:start|beginning)(?= of )", lambda m, c: [Slot(Unit.DAY, 1)], weak=True),
    Rule(r"\b(?:the )?end(?= of )", lambda m, c: [Slot(Unit.DAY, -1)], weak=True),
    Rule(
        rf"\b(early|mid|late)(?=[ -](?:in )?(?:{_MONTH}|(?:last|this|next) month)\b)",
        lambda m, c: [Slot(Unit.THIRD, ("early", "mid", "late").index(m[1]) + 1)],
        weak=True,
    ),
    Rule(
        rf"\b(?:two thousand(?: and)?|twenty(?= \w+(?:teen|ty)\b)) {COUNT}\b",
        lambda m, c: [year(2000 + _number(m["n"]))],
        weak=True,
    ),
    Rule(rf"\b{_SHIFT} fortnight\b", lambda m, c: [c.rolling(Unit.WEEK, 2 * (_shift(m) or -1))]),
    Rule(
        rf"\b{COUNT} ?{_UNIT}s? (?:(?P<back>ago(?: today)?|back|earlier)|later|from now)\b",
        lambda m, c: [c.away(*_distance(m))],
        joined=lambda m, c: [c.relative(*_distance(m))],
    ),
    Rule(rf"\b(?:this day|today) (?P<shift>last|next) {_UNIT}\b", lambda m, c: [c.away(_unit(m), _shift(m))]),
    Rule(
        rf"\b(?:the )?(?:(?P<first>first|1st)|second|2nd|last|latter) half(?= of (?:{_MONTH}|\w+ month)\b)",
        lambda m, c: [Slot(Unit.HALF_MONTH, 1 if m["first"] else 2)],
    ),
    Rule(rf"\bin {COUNT} {_UNIT}s?\b", lambda m, c: [c.away(_unit(m), _number(m["n"]))]),
    Rule(rf"\b(?:this )?{_UNIT}[ -]to[ -]date\b", lambda m, c: [c.to_date(_unit(m))]),
    Rule(r"\b(?P<unit>[wmqy])td\b", lambda m, c: [c.to_date(_unit(m))]),
    Rule(rf"\b(?:rest|remainder) of (?:the |this |current )*{_UNIT}\b", lambda m, c: [c.rest_of(_unit(m))]),
    Rule(r"\b(\d{3}0)'?s\b", lambda m, c: decade(int(m[1]))),
    Rule(rf"\b(?:so far|to date) this {_UNIT}\b", lambda m, c: [c.to_date(_unit(m))]),
    Rule(rf"\b{_SHIFT} {_WEEKDAY}\b", _shifted_weekday, joined=_nth_weekday),
    Rule(rf"\b(?:the )?(?P<n>{_NTH}) {_WEEKDAY}(?= (?:of|in) )", _nth_weekday, weak=True),
    Rule(rf"\b(?=\w+day|(?<=\bon )){_WEEKDAY}\b", _weekday),
    Rule(rf"\b{_WEEKDAY}\b", _weekday, weak=True),
    Rule(rf"\b{_SHIFT} weekend\b", lambda m, c: [c.relative(Unit.WEEK, _shift(m)), Slot(Unit.WEEKEND, 1)]),
    Rule(r"\b(?:the )?weekend\b", lambda m, c: [Slot(Unit.WEEKEND, 1)]),
    Rule(rf"\b{_SHIFT} {_MONTH}\b(?! be\b)", lambda m, c: [c.relative(Unit.YEAR, _shift(m)), *_month_alone(m, c)]),
    Rule(rf"(?<![a-z]){_MONTH}[ /.-]{{0,2}}(?:the )?{_DAY}{END}(?! (?:day|week|month|year|time)s?\b)", _date),
    Rule(rf"{START}(?:the )?{_DAY}(?:(?: day)? of |[ /.-]?){_MONTH}(?![a-z])", _date),
    Rule(
        rf"{START}{_DAY}([/-]){_MONTH}\2(?P<year>\d\d){END}", lambda m, c: [c.short_year(int(m["year"])), *_date(m, c)]
    ),
    Rule(rf"\b(?:{_CUE}|(?={_SURE_MONTH}\b)){_MONTH}\b", _month_alone),
    Rule(rf"(?<![a-z]){_MONTH}(?![a-z])", _month_alone, weak=True),
    Rule(
        rf"\b(?:(?<=\bon )|(?<=\bsince )|^)(?:the )?(?P<day>{_NTH})\b(?! (?!at\b|and\b|to\b|of\b)[a-z])",
        lambda m, c: [Slot(Unit.DAY, _number(m["day"]))],
    ),
    Rule(rf"\b(?:the )?(?P<day>{_NTH})\b", lambda m, c: [Slot(Unit.DAY, _number(m["day"]))], weak=True),
    Rule(
        rf"\b(?:the )?(?P<n>{_NTH}) (?P<unit>quarter|half(?= of the year| year))(?: of the year| year)?\b",
        lambda m, c: [Slot(_unit(m), _number(m["n"]))],
    ),
    Rule(
        rf"\b(?:the )?(?P<n>{_NTH}|last(?= half)) (?P<unit>day|week|half)\b",
        lambda m, c: [Slot(_unit(m), _number(m["n"]))],
        weak=True,
    ),
    Rule(r"\bweek (\d\d?)\b", lambda m, c: [Slot(Unit.WEEK, int(m[1]))]),
    Rule(rf"{_CUE}{YEAR}{END}(?! (?:yuan|dollars?|clicks))", _bare_year),
    Rule(rf"{START}{YEAR}(?='s\b| (?:sales|revenue|spend|reports?|results|figures|data|performance)\b)", _bare_year),
    Rule(rf"\b(?:(?:the |calendar )?year |cy ?)({YEAR})\b", lambda m, c: [year(int(m[1]))]),
    Rule(r"(?<!\w)'(\d\d)\b", lambda m, c: [c.short_year(int(m[1]))], weak=True),
]
