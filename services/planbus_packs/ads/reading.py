"""Reads the usual wordings of a request as a tool's arguments. Anything else is left to the help centre."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

Json = dict[str, Any]

LINES = {"search": r"\bsearch\b|搜索", "feed": r"\bfeed\b|信息流", "video": r"\bvideo\b|视频"}
METRICS = {
    "roi": r"\broi\b|\broas\b|投产比?|回报率",
    "spend": r"\bspen[dt](?:ing)?\b|\bcosts?\b|消耗|花费|花了",
    "revenue": r"\brevenue\b|\bsales\b|成交(?:金?额)?|收入",
    "clicks": r"\bclicks?\b|点击[量数]?",
}
COMPARISONS = {
    ">=": r">=|≥|at least|no less than|不低于|不少于|不小于|至少|大于等于",
    "<=": r"<=|≤|at most|no more than|不高于|不超过|不大于|至多|小于等于",
    ">": r">|over|above|(?:more|greater|higher) than|exceed(?:s|ing)?|大于|高于|超过",
    "<": r"<|under|below|(?:less|lower|fewer) than|小于|低于|少于|不到|不足",
}
STATES = {
    "paused": r"\b(?:pause|stop|turn off)\b|暂停|停掉|关掉",
    "running": r"\b(?:resume|restart|turn on)\b|恢复|开启",
}
TREND = r"\btrends?\b|\bcharts?\b|\bdaily (?!budget)|\b(?:by|per|each) day\b|[趋走]势图?|[每按分][天日]"
SETTINGS = {"daily_budget": r"\bbudget\b|预算", "bid": r"\bbid\b|出价"}
AMOUNT = r"[¥]?(?P<number>\d+(?:,\d{3})*(?:\.\d+)?)(?P<scale>k\b|千|万)?+(?![\d.,]*\d|%|[千万])"
_OTHER_AMOUNT = r"\b(?:monthly|weekly|total|lifetime|million|thousand|dollars?|usd)\b|[$€£]|[月周总]预算|美[元金]"
SCALES = {"k": 1000, "千": 1000, "万": 10_000}
NUMERALS = "一二三四五六七八九十"
_RANKING = rf"\b(?:top|bottom|best|worst) (\d+)|\b(\d+) (?:best|worst)|(?:前|最[高低多少]的)(\d+|[{NUMERALS}])"
_LOWEST = r"\b(?:lowest|least|bottom|worst|fewest)\b|最[低少差]|从低到高"
_BY_LINE = r"product[ -]lines?|产品线"
_FILLERS = (
    r"\b(?:please|pls|thanks|hi|hello|ok|now|can|could|would|you|i|i'd|we|me|us|my|our|like|want|need|to|the|a|an|of|for"
    r"|on|in|and|with|is|are|was|were|do|does|did|has|have|had|show|tell|give|get|see|check|view|what|how|much|many"
    r"|campaigns?|ads?|account|yuan|rmb)\b|'s\b"
    r"|麻烦|谢谢|你好|一下|多少|现在|我们|计划|推广|广告|账户|告诉|查询|情况|[请帮给我你想要查看把将的了是有在和吗呢吧啊钱元块]"
)
_REPORT_WORDS = (
    r"\b(?:reports?|perform\w*|doing|data|stats|numbers|results|table|list|which|that|whose|where|all|each|got|made"
    r"|per(?= campaign)|by|sort(?:ed)?|rank(?:ed)?|total|overall|top|best|most|highest|over|during|from|so far|run)\b"
    r"|报表|报告|数据|效果|表现|怎么样|如何|哪[些个]|所有|全部|每个|[一总]共|合计|最[高多好]|排[名序行]"
    r"|从高到低|分别|汇总|统计|并且|[按各个名且总分]"
)
_QUOTED = r"[\"“「](?P<quoted>[^\"”」\n]+)[\"”」]"
_NAME = (
    rf"^(?:name|名称): *(?P<line>.+)|{_QUOTED}"
    r"|(?:\bcalled |\bnamed |名为|名叫|叫做?|改名为)(?P<told>.+?)(?=,|。|\n| with | for | at | and |的|日?预算|\.?$)"
)


def plain(message: str) -> str:
    return unicodedata.normalize("NFKC", message).replace("’", "'").strip()


def find(pattern: str, text: str) -> re.Match[str] | None:
    """With ASCII word boundaries, `\\broi\\b` is found in 今天ROI大于10."""
    return re.search(pattern, text, re.IGNORECASE | re.ASCII | re.MULTILINE)


def which(patterns: dict[str, str], text: str) -> str | None:
    return next((name for name, pattern in patterns.items() if find(pattern, text)), None)


def without(text: str, *parts: str) -> str:
    for part in filter(None, parts):
        text = re.sub(re.escape(part), " ", text, flags=re.IGNORECASE)
    return text


def says_only(text: str, *patterns: str) -> bool:
    """Whether these and filler words are all of it. Any other word, such as "except", may change what is meant."""
    text = re.sub("|".join((*patterns, _FILLERS)), " ", text, flags=re.IGNORECASE | re.ASCII)
    return not any(character.isalnum() or character in "$€£%" for character in text)


def _amount(match: re.Match[str]) -> float:
    number = float(match["number"].replace(",", "")) * SCALES.get((match["scale"] or "").lower(), 1)
    return int(number) if number.is_integer() else number


def campaign_in(text: str, campaigns: Iterable[Json]) -> tuple[str, str]:
    """The campaign that is named, and the rest of the text: "Brand search" must not be read as a product line."""
    for row in sorted(campaigns, key=lambda row: -len(row["name"])):
        name = re.escape(plain(row["name"]))
        if found := find(rf"(?<![a-z0-9]){name}(?![a-z])|(?:campaign|计划|#) ?{row['id']}\b", text):
            return row["name"], f"{text[: found.start()]} {text[found.end() :]}"
    return "", text


def name_in(text: str) -> tuple[str, str]:
    """The name that is given to a campaign, and the rest of the text."""
    found = find(_NAME, text) or find(r"\brename\b.* to (?P<told>.+?)\.?$", text)
    if not found:
        return "", text
    name = next(filter(None, found.groupdict().values())).strip(' "“”「」')
    return name, f"{text[: found.start()]} {text[found.end() :]}"


def settings_in(text: str) -> Json:
    """A budget or bid that is set to an amount. "Raise it by 100" is no such thing, and gives nothing."""
    link = r"(?:(?!\bby\b|budget|bid|预算|出价|(?:加|减少?|提高|降低?|调高|调低)(?![到至为低少]))[^\d\n,;-]){0,20}"
    relative = r"\bby ¥?\d|(?:加|减少?|提高|降低?|调高|调低) ?\d|\b(?:raise|lower|increase|reduce|cut)\b(?!.*\bto\b)"
    found = {name: find(rf"(?:{words}){link}{AMOUNT}", text) for name, words in SETTINGS.items()}
    settings = {name: _amount(match) for name, match in found.items() if match}
    is_clear = len(re.findall(r"\d[\d.,]*", text)) == len(settings)  # "from 800 to 1000" must not set 800
    return settings if is_clear and not find(f"{relative}|{_OTHER_AMOUNT}", text) else {}


def report_in(text: str) -> Json | None:
    """A report's options. None if some word in the text was not understood, since the table would then mislead."""
    options: Json = {}
    if find(_BY_LINE, text):
        options["by"] = "product_line"
    for found, test in list(_filters(text)):
        options.setdefault("filters", []).append(test)
        text = without(text, found)
    ranking = find(_RANKING, text)
    if ranking:
        count = next(filter(None, ranking.groups()))
        options["limit"] = int(count) if count.isdigit() else NUMERALS.index(count) + 1
    if find(_LOWEST, text):
        options["ascending"] = True
    if metric := which(METRICS, text):
        options["sort"] = metric
    line = LINES.get(which(LINES, text) or "", _BY_LINE)
    known = (_BY_LINE, line, TREND, *METRICS.values(), _LOWEST, _REPORT_WORDS)
    return options if says_only(without(text, ranking[0] if ranking else ""), *known) else None


def _filters(text: str) -> Iterator[tuple[str, Json]]:
    compared = rf"(?P<op>{'|'.join(COMPARISONS.values())}) ?{AMOUNT}"
    for metric, words in METRICS.items():
        forms = (
            rf"(?:{words})(?: (?:of|is|was))? ?{compared}",
            rf"{compared} (?:{words})",
            rf"(?:{words}) ?在?{AMOUNT}元? ?(?P<op>以[上下])",
        )
        for found in filter(None, (find(form, text) for form in forms)):
            op = {"以上": ">=", "以下": "<="}.get(found["op"]) or which(COMPARISONS, found["op"])
            yield found[0], {"metric": metric, "op": op, "value": _amount(found)}
