"""Dates in Chinese. Its words have no spaces between them, so many rules first rule out a longer word."""

import re

from planbus.dates.periods import Calendar, Piece, Slot, Unit
from planbus.dates.rules import Match, Rule, decade

SIMPLIFIED = str.maketrans("週個號後兩這禮過來從現當間內", "周个号后两这礼过来从现当间内")

_DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {
    "〇": 0,
    "两": 2,
    "俩": 2,
    "仨": 3,
    "元": 1,
    "首": 1,
}
_UNITS = {
    "天": Unit.DAY, "日": Unit.DAY, "周": Unit.WEEK, "星": Unit.WEEK, "礼": Unit.WEEK, "月": Unit.MONTH,
    "季": Unit.QUARTER, "年": Unit.YEAR,
}  # fmt: skip
_STEPS = {"前": -2, "昨": -1, "去": -1, "今": 0, "明": 1, "后": 2}

NUMERAL = r"[\d零〇一二两三四五六七八九十廿百俩仨]"
_N = rf"(?<!{NUMERAL})(?P<n>{NUMERAL}{{1,5}}) ?"
_WEEK = r"(?:周|星期|礼拜)"
_UNIT = rf"(?P<unit>天|日|{_WEEK}|月|季度?|年度?)"
_WEEKDAY = r"(?P<weekday>[二三四五六]|[1-7](?!\d)|一(?![共直起般定样些次个])|日(?![均报志期常程预])|天(?![气猫]))"
_SHIFT = r"(?P<shift>(?<![马晚早线加以])上{1,4}|(?<![一线以剩])下{1,4}|(?<![成版基])本|这|当前?)一?个?"


def number(text: str) -> int:
    """Written by place, as in 三十一, or digit by digit, as in 二零一七."""
    total = digits = 0
    for character in text.replace("廿", "二十"):
        if place := {"十": 10, "百": 100, "千": 1000}.get(character):
            total, digits = total + (digits or 1) * place, 0
        else:
            digits = digits * 10 + (int(character) if character.isdecimal() else _DIGITS[character])
    return total + digits


def _unit(match: Match) -> Unit:
    return _UNITS[match["unit"][0]]


def _shift(match: Match) -> int:
    return match["shift"].count("下") - match["shift"].count("上")


def _steps(match: Match) -> int:
    """Each 大 goes one further: 大前天 is three days ago."""
    steps = _STEPS[match["step"]]
    return steps + match[0].count("大") * (1 if steps > 0 else -1)


def _length(match: Match) -> tuple[Unit, int]:
    if re.search("[一二两三四五六七八九]{2}|百[一二三四五六七八九]$", match["n"] or ""):
        raise ValueError("两三天 is two or three days, not 23")
    if not match["half"] and not match["and_half"]:
        return _unit(match), number(match["n"])
    whole = number(match["n"] or "零")
    if _unit(match) not in (Unit.YEAR, Unit.MONTH):
        raise ValueError("no whole number of days")
    return (Unit.MONTH, 12 * whole + 6) if _unit(match) is Unit.YEAR else (Unit.DAY, 30 * whole + 15)


def _rolling(match: Match, calendar: Calendar) -> list[Piece]:
    unit, count = _length(match)
    return [calendar.rolling(unit, count if match.groupdict().get("ahead") else -count)]


def _edge(match: Match, _: Calendar) -> list[Piece]:
    """After a longer period, 前三天 is its first three days."""
    unit, count = _length(match)
    return [Slot(unit, -1 if "后" in match[0] else 1, count)] if match[0].startswith(("前", "头", "后", "最后")) else []


def _this_year(_: Match, calendar: Calendar) -> list[Piece]:
    """Asked of the past, 今年 is the year so far."""
    return [calendar.to_date(Unit.YEAR) if calendar.prefers_past else calendar.relative(Unit.YEAR, 0)]


def _nth_weekday(match: Match, _: Calendar) -> list[Piece]:
    return [Slot(Unit.DAY, number(match["n"]) if match["n"] else -1, weekday=_day_of_week(match))]


def _day_of_week(match: Match) -> int:
    return 7 if match["weekday"] in "日天" else number(match["weekday"])


def _distance(match: Match) -> tuple[Unit, int]:
    unit, count = _length(match)
    return unit, -count if match[0].endswith("前") else count


def _weekday(match: Match, _: Calendar) -> list[Piece]:
    return [Slot(Unit.WEEKDAY, _day_of_week(match))]


def _first_or_last_day(match: Match, _: Calendar) -> list[Piece]:
    return [Slot(Unit.DAY, 1 if match[0].endswith("初") else -1)]


def _recent_year(match: Match, calendar: Calendar) -> list[Piece]:
    found = calendar.short_year(number(match[1]))
    if match[1][0] not in "0零〇" and not 0 <= calendar.today.year - found.period[0].year <= 10:
        raise ValueError("more likely a number of years")
    return [found]


def _slot(unit: Unit, pattern: str, *, weak: bool = False) -> Rule:
    return Rule(pattern, lambda m, _: [Slot(unit, number(m["n"]))], weak)


_LENGTH = (
    rf"(?![\d零〇一二三四五六七八九]{{4}})(?={NUMERAL}|半)(?:{_N})?个?(?P<half>半个?)?{_UNIT}(?P<and_half>(?<=年)半)?"
)
_NOT_A_DAY = r"(?![内楼线房厅馆门店位机码仓床球鞋]|会议|计划|电池|选手|商品|窗口|链接|文件|均)"

CHINESE = [
    Rule(
        r"(?<![之以目提当然最如])(?<!至(?=今))大{0,3}(?P<step>[前昨今明后])(?:天|日(?!头条)|(?<![前后])[晚早夜儿])",
        lambda m, c: [c.away(Unit.DAY, _steps(m))],
    ),
    Rule(r"(?<=至)今[天日]?|现在|目前|如今|今|当前", lambda m, c: [c.away(Unit.DAY, 0)], weak=True),
    Rule(r"(?<![至如])今年", _this_year, joined=lambda m, c: [c.relative(Unit.YEAR, 0)]),
    Rule(r"(\d{3}0)年代", lambda m, c: decade(int(m[1]))),
    Rule(rf"(?:第{_N}|最后一)个{_WEEK}{_WEEKDAY}", _nth_weekday, weak=True),
    Rule(r"(?<![之以目提当然最过])大{0,3}(?P<step>[前去今明后])年度?", lambda m, c: [c.relative(Unit.YEAR, _steps(m))]),
    Rule(rf"(?!当[年天日]|[上下]{{1,4}}[天日]){_SHIFT}{_UNIT}", lambda m, c: [c.relative(_unit(m), _shift(m))]),
    Rule(rf"{_SHIFT}{_WEEK}{_WEEKDAY}", lambda m, c: [c.relative(Unit.WEEK, _shift(m)), *_weekday(m, c)]),
    Rule(rf"{_SHIFT}周末", lambda m, c: [c.relative(Unit.WEEK, _shift(m)), Slot(Unit.WEEKEND, 1)]),
    Rule(rf"(?<![每一两]){_WEEK}{_WEEKDAY}", _weekday),
    Rule(r"(?<!每)(?<!每个)周末", lambda m, c: [Slot(Unit.WEEKEND, 1)]),
    Rule(
        r"(?:最近|近|过去|之前|(?<![提目当])前|[上这](?![半一])|(?P<ahead>未来|接下来|今后|之后|(?<![最然])后|下(?![半一])))"
        rf"的?这? ?{_LENGTH}",
        _rolling,
        joined=_edge,
    ),
    Rule(rf"(?:头|最后){_LENGTH}", _edge, weak=True),
    Rule(rf"(?!{NUMERAL}{{1,5}}月|{NUMERAL}{{1,5}}日以来|\d\d年以来){_LENGTH}以?来", _rolling),
    Rule(
        rf"(?!{NUMERAL}{{1,5}}[月日]){_LENGTH}[以之]?[前后]",
        lambda m, c: [c.away(*_distance(m))],
        joined=lambda m, c: [c.relative(*_distance(m))],
    ),
    Rule(rf"(?<!{NUMERAL})([12一二][\d零〇一二三四五六七八九]{{3}}) ?年度?", lambda m, c: [c.short_year(number(m[1]))]),
    Rule(
        rf"(?<!{NUMERAL})([\d零〇一二三四五六七八九]{{2}})年度?", lambda m, c: [c.short_year(number(m[1]))], weak=True
    ),
    Rule(
        rf"(?<!{NUMERAL})(?<![了有满共约达龄期])(\d\d|[零〇][一二三四五六七八九])年度?(?![内多半级]|老|的?(?:时间|经验|历史))",
        _recent_year,
    ),
    Rule(r"([两二]千[零〇一二三四五六七八九十]{0,4})年度?(?![前后来])", lambda m, c: [c.short_year(number(m[1]))]),
    Rule(r"大{0,3}(?P<step>[前去明后])年的?今[天日]", lambda m, c: [c.away(Unit.YEAR, _steps(m))]),
    Rule(rf"{_SHIFT}(?P<unit>{_WEEK}|月)的今[天日]", lambda m, c: [c.away(_unit(m), _shift(m))]),
    Rule(r"大{0,3}(?P<step>[前去明后])年的?(?:本|这个?|同)月", lambda m, c: [c.relative(Unit.MONTH, 12 * _steps(m))]),
    Rule(r"(?<=[月年度])(?:初(?![一二三四五六七八九十始次步级])|底|末)", _first_or_last_day, weak=True),
    Rule(
        r"(?<!每)(?<!每个)(?P<unit>月|年|季度?)[初底末]",
        lambda m, c: [c.relative(_unit(m), 0), *_first_or_last_day(m, c)],
        joined=_first_or_last_day,
    ),
    Rule(rf"(?:最近|近|过去|前)的?{_N}个(?:完整的?|整|自然){_UNIT}", lambda m, c: [c.whole(_unit(m), -number(m["n"]))]),
    Rule(r"([上下])半年", lambda m, c: [Slot(Unit.HALF, 1 if m[1] == "上" else 2)]),
    Rule(r"([上下])半个?月", lambda m, c: [Slot(Unit.HALF_MONTH, 1 if m[1] == "上" else 2)]),
    Rule(r"([上中下])旬", lambda m, c: [Slot(Unit.THIRD, "上中下".index(m[1]) + 1)]),
    _slot(Unit.QUARTER, rf"(?:第|(?<!{NUMERAL}))(?P<n>[1-4一二三四首])(?:(?<=第.)个)?季度"),
    _slot(Unit.MONTH, rf"(?<!{NUMERAL})(?P<n>\d\d?|十[一二]?|[一二三四五六七八九十元]) ?月份?"),
    _slot(Unit.MONTH, rf"(?<!月){_N}(?=[到至~-]{NUMERAL}{{1,2}}月)", weak=True),
    _slot(Unit.QUARTER, rf"第?{_N}(?=[到至~-]第?{NUMERAL}季度)", weak=True),
    _slot(Unit.DAY, rf"(?<![第每])(?<!每月){_N}[日号]{_NOT_A_DAY}"),
    _slot(Unit.DAY, rf"(?<=月){_N}(?![\d.%个天周点元块万次条共直])", weak=True),
    _slot(Unit.DAY, rf"第{_N}天", weak=True),
    _slot(Unit.WEEK, rf"第{_N}个?{_WEEK}", weak=True),
    _slot(Unit.MONTH, rf"(?:第|(?=首月))(?P<n>首|{NUMERAL}{{1,2}})个?月", weak=True),
]
