"""Named days that the Gregorian calendar fixes. Lunar ones, and Easter, are not read."""

from planbus.dates.periods import Piece, Slot, Unit
from planbus.dates.rules import Rule, month_and_day


def _after_thanksgiving(days: int) -> list[Piece]:
    return [Slot(Unit.MONTH, 11), Slot(Unit.DAY, 4, weekday=4, days_later=days)]


def _rule(pattern: str, pieces: list[Piece]) -> Rule:
    return Rule(pattern, lambda *_: pieces)


HOLIDAYS = [
    _rule(r"\bnew year'?s day\b|元旦节?", month_and_day(1, 1)),
    _rule(r"\bvalentine'?s day\b|(?<!七夕)情人节", month_and_day(2, 14)),
    _rule(r"(?:五一)?劳动节|(?<![周期拜十])五一(?![共直起般定样些次个十])", month_and_day(5, 1)),
    _rule(r"(?:六一)?儿童节", month_and_day(6, 1)),
    _rule(r"国庆节?", month_and_day(10, 1)),
    _rule(r"\bhalloween\b", month_and_day(10, 31)),
    _rule(r"\b(?:singles'? day|double (?:11|eleven))\b|双(?:十一|11)", month_and_day(11, 11)),
    _rule(r"双(?:十二|12)", month_and_day(12, 12)),
    _rule(r"\bchristmas eve\b|平安夜", month_and_day(12, 24)),
    _rule(r"\bchristmas(?: day)?\b|圣诞节", month_and_day(12, 25)),
    _rule(r"\bnew year'?s eve\b", month_and_day(12, 31)),
    _rule(r"\bthanksgiving(?: day)?\b|感恩节", _after_thanksgiving(0)),
    _rule(r"\bblack friday\b|黑色星期五|黑五", _after_thanksgiving(1)),
    _rule(r"\bcyber monday\b", _after_thanksgiving(4)),
]
