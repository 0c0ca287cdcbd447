"""Date phrases, through `planbus dates`. A case is right only if its whole text gives that range, and no other."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from bench.quality.frame import Figure, planbus, read_lines


def _is_right(case: dict[str, Any]) -> bool:
    found = planbus("dates", case["text"], "--today", case["reference"])
    return [(each["start"], each["end"]) for each in found] == [(case["start"], case["end"])]


def dates(data: Path, _: Path) -> Iterator[Figure]:
    """The set's two sources disagree on whether "the last 7 days" includes today, so that kind has no target."""
    cases = read_lines(data / "dates" / "cases.jsonl")
    yield Figure("exact", fmean(_is_right(case) for case in cases if case["kind"] != "rolling"), at_least=0.95)
    yield Figure("exact, rolling kind", fmean(_is_right(case) for case in cases if case["kind"] == "rolling"))


ROWS = {"dates": dates}
