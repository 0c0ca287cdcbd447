"""Words that change what the date beside them means, in a way that is not read. Together they give no range."""

from planbus.dates.chinese import NUMERAL
from planbus.dates.english import COUNT
from planbus.dates.rules import YEAR, Rule

_COUNT = COUNT.replace("?P<n>", "?:")
_UNITS = r"(?:day|week|month|quarter|year)s?"
_AWAY = rf" {_UNITS} (?:ago|back|earlier|later|from now)\b"
_N = rf"{NUMERAL}{{1,5}}"
_LENGTH = rf"{_N}(?:天|个?(?:周|星期|礼拜)|个月|年)"
_SEASONS = r"spring|summer|autumn|(?<=the )fall|winter|easter|(?:chinese|lunar) new year"

_PATTERNS = [
    # Other calendars, and what moves with them.
    r"\bfy ?'?\d{0,4}\b|\b(?:(?:last|this|next) )?(?:fiscal|(?:financial|academic|tax)(?= year))(?: year| quarter)?\b",
    r"[本上下]?一?个?(?:财[年季]|学年)|[农阴]历|[正腊]月|闰(?=.{1,2}月)",
    rf"\b(?:{_SEASONS})(?= (?:of )?(?:{YEAR}|(?:last|this|next) year))",
    r"(?<=年)的?(?:[春夏秋冬][天季]|春节|除夕|元宵|清明|端午|七夕|中秋|[寒暑]假)",
    # What comes round again.
    r"\b(?:every|each)(?: other)?(?= (?!last|this|next|yesterday|today|in |on |\d))",
    rf"每个?(?:年|月|季度)的?(?={_N}[月日号])",
    # Counts that are vague, broken or in two units, whose last number alone would be read.
    rf"\b(?:\d{{1,4}}[.,]|half |(?:hundred|thousand) (?:and )?|{_COUNT}(?: ?- ?(?=\d)| or | to )){_COUNT}{_AWAY}",
    rf"\b{_COUNT} {_UNITS}(?: and)? {_COUNT}{_AWAY}",
    rf"(?<!{NUMERAL}){NUMERAL}{{1,2}}(?:[千万.或到至~-]|年[零又]?|个月[零又]?){_LENGTH}[以之]?[前后]",
    # Counting from another date.
    rf"\b(?:the|{_COUNT}) {_UNITS} "
    r"(?:before|after|prior to|ago (?:yesterday|last(?= \w+day))|from(?= (?!to)\w+day))(?! last\b(?! \w+day))\b",
    rf"(?<=[日号节])的?[之以]?[前后]的?{_LENGTH}",
    r"\b(?:the )?(?:second|third|2nd|3rd|next)[ -](?:to[ -])?last (?:week|month|\w*day)(?= of )",
    rf"倒数第{_N}个?[天周月]",
]
UNREAD = [Rule(pattern, lambda *_: []) for pattern in _PATTERNS]
