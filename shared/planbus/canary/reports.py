"""The two sides of a canary next to each other, by day and in all."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import Struct

from planbus.canary.judging import ENOUGH, Verdict, judge
from planbus.canary.records import Canary, Closure
from planbus.canary.tally import Counted, Sides
from planbus.core.views import iso_time
from planbus.evals.measures import Share, Summary, share, summarize


class Span(Struct):
    day: str
    stable: Summary
    candidate: Summary
    agreement: Share | None
    """Only a shadow runs the same tasks on both sides."""
    too_little_data: bool


class Report(Struct):
    canary: Canary
    state: str
    closure: Closure | None
    verdict: Verdict
    pending: int
    days: list[Span]
    total: Span


def make_report(canary: Canary, closure: Closure | None, sides: Sides, labels: Mapping[str, str]) -> Report:
    def span(day: str, stable: list[Counted], candidate: list[Counted]) -> Span:
        old, new = (
            summarize([(t.measure, labels.get(t.task_id, "")) for t in side], [t.failed for t in side])
            for side in (stable, candidate)
        )
        pairs = ((a.measure, b.measure) for a, b in zip(stable, candidate, strict=True))
        agreement = share([a.answer == b.answer for a, b in pairs]) if canary.shadow else None
        return Span(day, old, new, agreement, min(len(stable), len(candidate)) < ENOUGH)

    days: defaultdict[str, tuple[list[Counted], list[Counted]]] = defaultdict(lambda: ([], []))
    for index, side in enumerate((sides.stable, sides.candidate)):
        for task in side:
            days[iso_time(task.measure.accepted_at)[:10]][index].append(task)
    return Report(
        canary,
        closure.state if closure else "running",
        closure,
        judge(canary, sides, labels),
        sides.pending,
        [span(day, *days[day]) for day in sorted(days)],
        span("all", sides.stable, sides.candidate),
    )
