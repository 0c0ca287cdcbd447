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
SETTINGS = {"daily_budget": r"\bbudget\b|预算", "bid": r"\bbid\b|出价"}
AMOUNT = r"[¥]?(?P<number>\d+(?:,\d{3})*(?:\.\d+)?)(?P<scale>k\b|千|万)?(?![\d.,]*\d|%)"
SCALES = {"k": 1000, "千": 1000, "万": 10_000}
NUMERALS = "一二三四五六七八九十"
_RANKING = rf"\b(?:top|bottom|best|worst) (\d+)|\b(\d+) (?:best|worst)|(?:前|最[高低多少]的)(\d+|[{NUMERALS}])"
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
    relative = r"\bby ¥?\d|(?:加|减少?|提高|降低?|调高|调低) ?\d"
    found = {name: find(rf"(?:{words}){link}{AMOUNT}", text) for name, words in SETTINGS.items()}
    return {} if find(relative, text) else {name: _amount(match) for name, match in found.items() if match}


def report_in(text: str) -> Json | None:
    """A report's options. None if some number in the text was not understood, since the table would then mislead."""
    options: Json = {}
    if find(r"product[ -]lines?|产品线", text):
        options["by"] = "product_line"
    for found, test in list(_filters(text)):
        options.setdefault("filters", []).append(test)
        text = without(text, found)
    ranking = find(_RANKING, text)
    if ranking:
        count = next(filter(None, ranking.groups()))
        options["limit"] = int(count) if count.isdigit() else NUMERALS.index(count) + 1
    if find(r"\b(?:lowest|least|bottom|worst|fewest)\b|最[低少差]|从低到高", text):
        options["ascending"] = True
    if metric := which(METRICS, text):
        options["sort"] = metric
    return None if find(r"\d", without(text, ranking[0] if ranking else "")) else options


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
