"""Reads the usual English ways to ask for a room. What it cannot place it leaves out, and the user is asked."""

import re
from collections.abc import Callable
from typing import Any

from planbus.dates import DateRange

Request = dict[str, Any]

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_AS_DIGITS = {word: str(number) for number, word in enumerate(_NUMBERS.split(), 1)}
_CLOCK = r"(noon|\d{1,2}(?:[:.][0-5]\d)?)(?:\s*([ap])\.?m\b\.?|\s*o'clock)?"
_ACTIONS = {
    "other": r"\b(?:every|each|daily|weekly|recurring|move|reschedule|extend|don'?t|do not|never|except|not)\b",
    "cancel": r"\b(?:cancel|release|free up|delete)\b",
    "list": r"^(?:(?:list|show|what|which)\b.*)?\b(?:my (?:bookings|meetings|reservations)|i (?:have )?booked)\b",
    "invite": r"^(?:please |also )*(?:invite|add)\b(?!.*\b(?:book|reserve|find)\b)",
    "look": r"^(?!.*\b(?:book|reserve)\b)(?:which|what|is|are|any|show)\b.*\b(?:free|available|open)\b",
    "book": r"\b(?:book|reserve)\b|\b(?:find|get|need|want|like)\b.*\broom\b|^(?:an? \w* ?)?room (?:for|at|on|from)\b",
}
_EQUIPMENT = {"screen": "screen|projector|tv|display", "video": "video|camera", "whiteboard": "white ?board"}
_NAME = r"(?:[\w.+-]+@[\w.-]+\w|(?!(?:I|A|Me|Room)\b)[A-Z][\w'-]+)"


class _Text:
    """What is taken out is not read again, so the 12 of "floor 12" is never an hour."""

    def __init__(self, text: str) -> None:
        self.rest = text

    def take(self, pattern: str, flags: int = re.IGNORECASE) -> list[str]:
        match = re.search(pattern, self.rest, flags)
        if match is None:
            return []
        self.rest = f"{self.rest[: match.start()]} ; {self.rest[match.end() :]}"
        return list(match.groups(""))

    def number(self, pattern: str) -> int | None:
        return int(digits) if (digits := "".join(self.take(pattern))) else None


def read_request(message: str, find_dates: Callable[[str], list[DateRange]]) -> Request:
    text = _Text(" ".join(message.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split()))
    request: Request = {"title": "".join(text.take(r'["“]([^"”]{1,200})["”]'))}
    request["action"] = next((name for name, says in _ACTIONS.items() if re.search(says, text.rest, re.I)), None)
    text.rest = re.sub(rf"(?i)\b({'|'.join(_AS_DIGITS)})\b", lambda word: _AS_DIGITS[word[1].lower()], text.rest)
    request["booking"] = text.number(r"(?:\bbooking|#)\s*#?(\d{1,9})\b")
    request["floor"] = text.number(r"\b(?:floor|level)\s*(-?\d{1,3})\b|\b(\d{1,3})(?:st|nd|rd|th)[ -]floor")
    request["seats"] = text.number(r"\b(?:for )?(\d{1,4})[ -]?(?:people|persons?|seats?|of us|attendees)\b")
    request["minutes"] = _minutes(text)
    request |= _day(text, find_dates) | _times(text)
    request["seats"] = request["seats"] or text.number(r"\bfor (\d{1,4})\b")
    request["equipment"] = [name for name, says in _EQUIPMENT.items() if text.take(rf"\b({says})\b")]
    request["invite"] = _guests(text)
    request["room"] = "".join(text.take(rf"\b(?i:book|reserve|room|^is|cancel) (?:the )?({_NAME})", 0))
    if re.search(r"\d", text.rest):  # a number that means nothing here may be what matters most
        request["action"] = "other"
    return {key: value for key, value in request.items() if value or value == 0}


def _guests(text: _Text) -> list[str]:
    named = text.take(r"\binvite ([^;]+?)(?=,? (?:to|for|on|at|from|please|too)\b| ;|[.!?]?$|[.!?] )")
    named += text.take(rf"\b(?i:add|with) ({_NAME}(?:(?:,? and |, | & | ){_NAME})*)", 0)
    return [name for names in named for name in re.split(r",? and |, ?| & ", names) if name]


def _minutes(text: _Text) -> int | None:
    if text.take(r"\b(half an hour|a half hour)\b"):
        return 30
    if length := text.take(r"\b(\d{1,3}(?:\.\d+)?|an?)[ -]?(hours?|hrs?|h|minutes?|mins?)\b( and a half)?"):
        count = (1 if length[0].isalpha() else float(length[0])) + 0.5 * bool(length[2])
        return round(count * (60 if length[1].lower().startswith("h") else 1))
    return None


def _day(text: _Text, find_dates: Callable[[str], list[DateRange]]) -> Request:
    found = find_dates(text.rest)
    for named in found:
        text.rest = text.rest.replace(named.span, " ; ", 1)
    days = {day for named in found for day in (named.start, named.end)}
    return {"action": "other"} if len(days) > 1 else {"day": days.pop().isoformat()} if days else {}


def _times(text: _Text) -> Request:
    said = "a" if "morning" in text.rest.lower() else "p" if re.search(r"(?i)evening|tonight", text.rest) else ""
    if both := text.take(rf"(?<![\d:]){_CLOCK}\s*(?:to|until|till|and|-|\N{{EN DASH}})\s*{_CLOCK}(?![\d:])"):
        start, end = _clock(both[0], both[1] or said), _clock(both[2], both[3] or said)
        if not both[1] and start + 720 < end and both[3]:  # "8 to 9 pm"
            start += 720
        if not both[1] and start >= end and start >= 720:  # "7 to 9 am"
            start -= 720
        if not both[3] and start >= end and end < 720:  # "7 pm to 9"
            end += 720
        return {"start": _spelt(start), "end": _spelt(end)}
    if one := text.take(
        rf"(?:\b(?:at|from|about|around) |(?<![\d:])(?=noon|\d\d?(?::\d\d| ?[ap]\.?m\b))){_CLOCK}(?!\d)"
    ):
        return {"start": _spelt(_clock(one[0], one[1] or said))}
    return {"start": "now"} if text.take(r"\b(now|right away)\b") else {}


def _clock(written: str, half: str) -> int:
    """Minutes into the day. In an office, a bare 3 is in the afternoon, and a bare 9 in the morning."""
    hour, minute, *_ = (*map(int, re.split("[:.]", written.lower().replace("noon", "12"))), 0)
    half = half.lower() or ("p" if 1 <= hour <= 7 and not written.startswith("0") else "")
    return (hour % 12 + 12 * (half == "p") if half and hour <= 12 else hour) * 60 + minute


def _spelt(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"
