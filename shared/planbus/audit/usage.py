"""Tokens, cost, latency, failures and the need for people, counted from stored history."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from planbus.core import facts
from planbus.core.calls import NOTHING, Call
from planbus.core.history import Entry
from planbus.core.plans import Usage
from planbus.core.views import iso_time

DIMENSIONS = ("task_type", "agent", "model", "day")
MEASURES = (
    "tasks", "model_calls", "tool_calls", "input_tokens", "output_tokens", "cost",
    "runs", "failures", "p50_ms", "p95_ms", "needed_person", "person_share",
)  # fmt: skip


@dataclass(slots=True)
class Run:
    """What latency and failures are counted on: a task, a command or a model call."""

    calls: list[Call]
    failed: bool
    ms: int | None
    """None while it has not ended."""
    agent: str = ""
    model: str = ""


@dataclass(slots=True)
class Tally:
    tasks: int = 0
    needed_person: int = 0
    model_calls: int = 0
    tool_calls: int = 0
    failures: int = 0
    usage: Usage = field(default_factory=Usage)
    latencies: Counter[int] = field(default_factory=Counter)
    """Rounded to three digits, so that any number of runs fits."""

    def add(self, run: Run) -> None:
        for call in run.calls:
            self.model_calls += call.kind == "model"
            self.tool_calls += call.kind in ("read", "write")
            if call.usage:
                self.usage.add(call.usage)
        self.failures += run.failed
        if run.ms is not None:
            self.latencies[run.ms if run.ms < 1000 else round(run.ms, 3 - len(str(run.ms)))] += 1

    def merge(self, other: "Tally") -> None:
        for name in ("tasks", "needed_person", "model_calls", "tool_calls", "failures"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.usage.add(other.usage)
        self.latencies.update(other.latencies)

    def percentile(self, percent: int) -> int | None:
        left = self.latencies.total() * percent
        for ms, count in sorted(self.latencies.items()):
            if (left := left - 100 * count) <= 0:
                return ms
        return None

    def measures(self) -> dict[str, Any]:
        usage = self.usage
        values = (
            self.tasks, self.model_calls, self.tool_calls, usage.input_tokens, usage.output_tokens, usage.cost,
            self.latencies.total(), self.failures, self.percentile(50), self.percentile(95),
            self.needed_person, round(self.needed_person / self.tasks, 4),
        )  # fmt: skip
        return dict(zip(MEASURES, values, strict=True))


Table = defaultdict[tuple[str, ...], Tally]


def usage_by(groupings: Sequence[Sequence[str]], entries: Iterable[Entry]) -> list[list[dict[str, Any]]]:
    return list(map(rows_of, groupings, tally(groupings, entries)))


def rows_of(dimensions: Sequence[str], table: Table) -> list[dict[str, Any]]:
    return [dict(zip(dimensions, key, strict=True)) | table[key].measures() for key in sorted(table)]


def merged(tables: Iterable[Table]) -> Table:
    whole: Table = defaultdict(Tally)
    for table in tables:
        for key, part in table.items():
            whole[key].merge(part)
    return whole


def tally(groupings: Sequence[Sequence[str]], entries: Iterable[Entry]) -> list[Table]:
    """A table for each grouping, in one pass. The entries come task by task."""
    tables: list[Table] = [defaultdict(Tally) for _ in groupings]
    for _, of_task in groupby(entries, lambda entry: entry.uid):
        story = list(of_task)
        labels = {"task_type": story[-1].task_type, "day": iso_time(story[0].at)[:10]}
        needed_person = any(entry.tickets for entry in story)
        commands = _commands(story)
        for dimensions, table in zip(groupings, tables, strict=True):
            touched = set()
            for run in _runs(dimensions, story, commands):
                labels["agent"], labels["model"] = run.agent, run.model
                touched.add(key := tuple([labels[name] for name in dimensions]))
                table[key].add(run)
            for key in touched:
                table[key].tasks += 1
                table[key].needed_person += needed_person
    return tables


def _runs(dimensions: Sequence[str], story: list[Entry], commands: list[Run]) -> list[Run]:
    if "model" in dimensions:
        made = ((run.agent, call) for run in commands for call in run.calls if call.kind == "model")
        return [Run([call], call.status != "done", call.ms, agent, call.name) for agent, call in made]
    if "agent" in dimensions:
        return commands
    last = story[-1]
    took = last.at - story[0].at if last.outcome != NOTHING else None
    return [Run([call for run in commands for call in run.calls], last.state == "FAILED", took)]


def _commands(story: list[Entry]) -> list[Run]:
    runs: dict[str, Run] = {}
    for entry in story:
        fact = facts.decode_fact(entry.fact) if entry.fact != NOTHING else None
        if isinstance(fact, facts.Reply) and (run := runs.get(f"{fact.run}.{fact.turn}")):
            # A worker that takes a command over reports again what came ahead of the answer.
            reported = {call.key for call in run.calls}
            run.calls += [call for call in fact.calls if call.key not in reported]
            if fact.started_at and not isinstance(fact, facts.Progressed):
                run.failed, run.ms = isinstance(fact, facts.Failed), max(fact.at - fact.started_at, 0)
        for command in entry.commands:
            runs[command.id] = Run([], False, None, command.to)
    return list(runs.values())
