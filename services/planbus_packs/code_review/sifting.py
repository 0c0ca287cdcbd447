"""From all that was found to the few findings worth a comment. Authors stop reading a reviewer that is noisy."""

import re
from collections import Counter
from typing import Any

from .diffs import File, Line, changed_lines

Finding = dict[str, Any]

LEAST_CONFIDENCE = 0.7
MOST_COMMENTS = 10
NEARBY = 3
SEVERITIES = ("high", "medium", "low")


def sift(found: list[Finding], files: list[File]) -> tuple[list[Finding], Counter[str]]:
    """The findings to keep, each on its true line, and how many were dropped for each reason."""
    lines: dict[str, list[Line]] = {}
    for file in files:
        lines.setdefault(file["path"], []).extend(changed_lines(file))
    old_paths = {file["path"]: file.get("old_path", file["path"]) for file in files}
    kept: list[Finding] = []
    dropped: Counter[str] = Counter()
    for finding in sorted(found, key=lambda f: (SEVERITIES.index(f["severity"]), -f["confidence"])):
        if finding["severity"] == "low" or finding["confidence"] < LEAST_CONFIDENCE:
            dropped["weak"] += 1
        elif (line := _locate(finding, lines.get(finding["path"], []))) is None:
            dropped["not on a changed line"] += 1
        else:
            side = "new" if line.sign == "+" else "old"
            placed = finding | {"old_path": old_paths[finding["path"]], "side": side}
            placed |= {"line": line.number, "code": line.code.strip()}
            if any(_says_the_same(placed, other) for other in kept):
                dropped["duplicate"] += 1
            elif len(kept) == MOST_COMMENTS:
                dropped[f"past the first {MOST_COMMENTS}"] += 1
            else:
                kept.append(placed)
    return sorted(kept, key=lambda f: (f["path"], f["line"])), dropped


def _locate(finding: Finding, lines: list[Line]) -> Line | None:
    """Models quote well and count badly. So the quote picks the line, and the number only breaks ties."""
    for quoted in finding["code"].split("\n"):
        for quote in (_squeeze(quoted), _squeeze(re.sub(r"^[+-]\d* ?|^ ?\d+ ", "", quoted))):
            holding = [line for line in lines if quote and quote in _squeeze(line.code)]
            # A scrap such as `}` or `i` is in too many lines to prove anything by itself.
            if sure := [line for line in holding if len(quote) >= 8 or line.number == finding["line"]]:
                return min(sure, key=lambda line: (line.sign != "+", abs(line.number - finding["line"])))
    return None


def _squeeze(code: str) -> str:
    return "".join(code.split())


def _says_the_same(one: Finding, other: Finding) -> bool:
    if (one["path"], one["side"]) != (other["path"], other["side"]):
        return False
    apart = abs(one["line"] - other["line"])
    alike = one["code"] == other["code"] or (apart <= NEARBY and _share_words(one["message"], other["message"]))
    return apart == 0 or (one["kind"] == other["kind"] and alike)


def _share_words(one: str, other: str) -> bool:
    ours, theirs = (set(re.findall(r"[a-z]{4,}|[^\x00-\x7f]", message.lower())) for message in (one, other))
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs))
