"""An eval's result, and how it compares with a baseline."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from planbus.audit.masking import Mask
from planbus.catalog import revision_of
from planbus.core.codec import Unreadable, encode
from planbus.core.pack import Pack
from planbus.core.plans import Usage
from planbus.core.states import FAILED
from planbus.errors import PlanbusError
from planbus.evals.cases import Case
from planbus.evals.measures import Measure, Summary, summarize
from planbus.evals.statistics import sign_test
from planbus.text import read_text

Table = tuple[str, list[str], list[list[object]]]
"""A title, the columns and the rows."""

CONFUSION_COLUMNS = 12


class Scored(Struct):
    task_id: str
    suite: str
    """Its task type, or its agent."""
    expected: str
    answer: str
    passed: bool
    reason: str
    ms: int
    usage: Usage
    writes: list[str]
    """Those that it would have made."""


class Comparison(Struct):
    revision: str
    shared_cases: int
    broken: list[str]
    fixed: list[str]
    chance: float
    """How often noise alone would break this many of the cases that changed."""


class Report(Struct):
    pack: str
    revision: str
    summary: Summary
    confusion: dict[str, dict[str, int]]
    cases: list[Scored]
    baseline: Comparison | None = None
    problems: list[str] = []
    """Why the eval fails. Empty if it passes."""


def make_report(pack: Pack, cases: Sequence[Case], measures: Sequence[Measure]) -> Report:
    pairs = list(zip(cases, measures, strict=True))
    scored = [_score(pack, case, measured) for case, measured in pairs]
    confusion: dict[str, dict[str, int]] = {}
    counts = Counter((s.expected, s.expected if s.passed else s.answer) for s in scored if s.expected)
    for (expected, answer), count in sorted(counts.items()):
        confusion.setdefault(expected, {})[answer] = count
    summary = summarize([(m, c.expected) for c, m in pairs], [m.state is FAILED for m in measures])
    return Report(pack.name, revision_of(pack), summary, confusion, scored)


def _score(pack: Pack, case: Case, measured: Measure) -> Scored:
    shown = measured.masked(Mask([pack], {name: Raw(encode(value)) for name, value in case.context.items()}))
    return Scored(
        case.task_id, case.agent or case.task_type, case.expected, shown.answer, measured.passes(case.expected),
        shown.reason, shown.updated_at - shown.accepted_at, shown.usage, shown.writes,
    )  # fmt: skip


def read_report(path: Path) -> Report:
    try:
        return msgspec.json.decode(read_text(path), type=Report)
    except Unreadable as error:
        raise PlanbusError(f"{path} is not a baseline ({error}); write one with `planbus eval --save`") from None


def judge(report: Report, baseline: Report | None, tolerance: float | None, least: float | None) -> None:
    """With no tolerance, any case that passed and now fails is a regression, whatever else was fixed."""
    accuracy, problems = report.summary.accuracy.rate, report.problems
    if report.summary.failures.rate == 1:
        problems.append(f"every case failed: {report.cases[0].reason}")
    if least is not None and accuracy is None:
        problems.append("no case has an expected conclusion, so there is no accuracy to hold to a minimum")
    elif least is not None and accuracy is not None and accuracy < least:
        problems.append(f"the accuracy is {accuracy:.1%}, under the minimum of {least:.1%}")
    if baseline is None:
        return
    before = {(case.task_id, case.suite, case.expected): case.passed for case in baseline.cases}
    shared = [(c, before[key]) for c in report.cases if (key := (c.task_id, c.suite, c.expected)) in before]
    broken = [case.task_id for case, passed in shared if passed and not case.passed]
    fixed = [case.task_id for case, passed in shared if case.passed and not passed]
    report.baseline = Comparison(baseline.revision, len(shared), broken, fixed, sign_test(len(broken), len(fixed)))
    if not shared:
        problems.append("the baseline has none of these cases, with these labels; save it again")
    elif broken and (tolerance is None or (len(broken) - len(fixed)) / len(shared) > tolerance):
        problems.append(f"regression: {len(broken)} of the baseline's {len(shared)} cases passed, and now fail")


def tables(report: Report, most_cases: int | None = None) -> Iterator[Table]:
    """The same on the terminal and in HTML."""
    lines, compared = report.summary.lines(), report.baseline
    if compared:
        lines["baseline"] = (
            f"{len(compared.broken)} broken and {len(compared.fixed)} fixed, of {compared.shared_cases} shared cases; "
            f"noise alone does as badly {compared.chance:.1%} of the time"
        )
    title = f"{report.pack}, revision {report.revision}"
    yield title, ["measure", "value (intervals are 95%)"], [list(line) for line in lines.items()]

    totals = sum(map(Counter, report.confusion.values()), Counter[str]())
    answers = list(dict.fromkeys([*report.confusion, *totals]))
    if 0 < len(answers) <= CONFUSION_COLUMNS:
        rows: list[list[object]] = [[name, *(row.get(a, 0) for a in answers)] for name, row in report.confusion.items()]
        yield "Confusion", ["expected \\ answer", *answers], rows
    elif answers:
        rows = [[name, a, count] for name, row in report.confusion.items() for a, count in row.items() if a != name]
        yield "Confusion", ["expected", "answer", "cases"], rows[:most_cases]

    broken = set(compared.broken if compared else ())
    if wrong := sorted((case for case in report.cases if not case.passed), key=lambda c: c.task_id not in broken):
        rows = [[c.task_id, "broken" if c.task_id in broken else "", c.expected, c.answer, c.reason] for c in wrong]
        shown = rows[:most_cases]
        title = f"Cases that did not pass ({len(shown)} of {len(rows)})"
        yield title, ["case", "since baseline", "expected", "answer", "reason"], shown
