"""Places a task's runs on one axis, in percent of its width."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

MOST_LANES = 300
MOST_GAPS = 10
GAP_SHARE = 0.1
LONG_WAIT_MS = 1000


@dataclass(frozen=True)
class Bar:
    kind: str
    left: float
    width: float
    ms: int


@dataclass
class Lane:
    name: str
    is_role: bool
    queue_ms: int = 0
    run_ms: int = 0
    bars: list[Bar] = field(default_factory=list)


@dataclass(frozen=True)
class Timeline:
    lanes: list[Lane]
    gaps: list[Bar]
    left_out: int


class Axis:
    """An hour's wait for a person would squeeze seconds of work to nothing, so long idle spans are shortened."""

    def __init__(self, busy: Sequence[tuple[int, int]], end: int) -> None:
        idle, reached = [], 0
        for start, stop in [*sorted(busy), (end, end)]:
            if start > reached:
                idle.append((reached, start))
            reached = max(reached, stop)
        working = reached - sum(stop - start for start, stop in idle)
        self._kept = max(working * GAP_SHARE, 1)
        longest = sorted(idle, key=lambda span: span[0] - span[1])[:MOST_GAPS]
        self.gaps = [(start, stop) for start, stop in longest if stop - start > max(working, LONG_WAIT_MS)]
        self._length = max(self._place(reached), 1)

    def _place(self, ms: int) -> float:
        return ms - sum(stop - start - self._kept for start, stop in self.gaps if stop <= ms)

    def bar(self, kind: str, start: int, stop: int) -> Bar:
        left, right = (100 * self._place(ms) / self._length for ms in (start, stop))
        return Bar(kind, round(left, 2), round(right - left, 2), stop - start)


def timeline(runs: Sequence[Mapping[str, Any]], elapsed_ms: int) -> Timeline:
    moments = [_moments(run, elapsed_ms) for run in runs]
    axis = Axis([(queued, ended) for queued, _, ended in moments], elapsed_ms)
    lanes: dict[tuple[str, bool], Lane] = {}
    for run, (queued, started, ended) in zip(runs, moments, strict=True):
        key = run["subtask_id"] or run["to"], not run["subtask_id"]
        lane = lanes.setdefault(key, Lane(*key))
        lane.queue_ms += started - queued
        lane.run_ms += ended - started
        lane.bars.append(axis.bar("queued", queued, started))
        if run["started_ms"] is not None:
            lane.bars.append(axis.bar("failed" if run["status"] == "failed" else "ran", started, ended))
    slowest = set(sorted(lanes, key=lambda key: -lanes[key].queue_ms - lanes[key].run_ms)[:MOST_LANES])
    shown = [lane for key, lane in lanes.items() if key in slowest]
    return Timeline(shown, [axis.bar("gap", *gap) for gap in axis.gaps], len(lanes) - len(shown))


def _moments(run: Mapping[str, Any], now: int) -> tuple[int, int, int]:
    """In order, though they come from the clocks of different machines."""
    queued = max(run["queued_ms"], 0)
    ended = max(queued, now if run["ended_ms"] is None else run["ended_ms"])
    return queued, ended if run["started_ms"] is None else min(max(queued, run["started_ms"]), ended), ended
