"""What is measured of a task, and of a group of them. Evals, what-ifs and canaries all count the same way."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct, structs

from planbus.audit.masking import Mask
from planbus.core.calls import NOTHING, Call
from planbus.core.history import Entry
from planbus.core.limits import clip
from planbus.core.plans import Usage
from planbus.core.states import ENDED, SUCCEEDED, State
from planbus.evals.statistics import wilson
from planbus.models.results import as_listed
from planbus.tools.rehearsal import NOT_RECORDED

APPROVALS = ("plan", "write")
PERSON = "(needs a person)"


class _Fact(Struct):
    canary: str = ""
    reason: str = ""
    calls: list[Call] = []


class _Subtask(Struct):
    conclusion: str | None


class _Outcome(Struct):
    conclusion: str | None = None
    reason: str = ""
    subtasks: list[_Subtask] = []
    usage: Usage = msgspec.field(default_factory=Usage)


_decode_fact, _decode_outcome = msgspec.json.Decoder(_Fact).decode, msgspec.json.Decoder(_Outcome | None).decode


class Measure(Struct):
    task_id: str
    state: State
    conclusion: str | None
    reason: str
    needed_person: bool
    """For a conflict, a doubt or a failure. Approvals are apart, because a rehearsal has none."""
    needed_approval: bool
    accepted_at: int
    updated_at: int
    blocked: bool
    usage: Usage
    writes: list[str]
    canary: str = ""
    off_record: str = ""
    """A read that a what-if could not answer."""

    @property
    def answer(self) -> str:
        """What the agents made of the task by themselves."""
        if self.needed_person:
            return PERSON
        return clip(self.conclusion or "(none)", 200) if self.state is SUCCEEDED else f"({self.state.lower()})"

    def masked(self, mask: Mask) -> "Measure":
        return structs.replace(
            self,
            conclusion=self.conclusion and mask.text(self.conclusion),
            reason=mask.text(self.reason),
            writes=[mask.text(write) for write in self.writes],
            off_record=mask.text(self.off_record),
        )

    def passes(self, expected: str) -> bool:
        if self.needed_person or self.state is not SUCCEEDED:
            return False
        return not expected or as_listed(clip(expected, 200), [self.answer]) == self.answer


def measure(entries: Sequence[Entry], *, alone: bool = False) -> Measure:
    """With `alone`, the task is one agent's, and its answer counts even where it would not settle a task."""
    first, last = entries[0], entries[-1]
    facts = [_decode_fact(entry.fact) for entry in entries if entry.fact != NOTHING]
    outcome = _decode_outcome(last.outcome) or _Outcome()
    tickets = [ticket for entry in entries for ticket in entry.tickets]
    asked = [ticket["reason"] for ticket in tickets if ticket["kind"] not in APPROVALS]
    writes = {call.key: call for fact in facts for call in fact.calls if call.kind == "write" and call.status == "done"}
    measured = Measure(
        first.task_id, last.state, outcome.conclusion, clip(asked[0] if asked else outcome.reason, 500),
        bool(asked), len(tickets) > len(asked), first.at, last.at, last.blocked, outcome.usage,
        sorted(f"{call.name} {bytes(call.input).decode()}" for call in writes.values()),
        canary=facts[0].canary if facts else "",
        off_record=next((fact.reason for fact in facts if fact.reason.startswith(NOT_RECORDED)), ""),
    )  # fmt: skip
    if alone and outcome.subtasks and (conclusion := outcome.subtasks[0].conclusion) is not None:
        return structs.replace(measured, state=SUCCEEDED, conclusion=conclusion, reason="", needed_person=False)
    return measured


class Share(Struct):
    count: int
    of: int
    rate: float | None
    interval: tuple[float, float] | None

    def __str__(self) -> str:
        if self.rate is None or self.interval is None:
            return "-"
        return f"{self.rate:.1%} ({self.count}/{self.of}; {self.interval[0]:.1%} to {self.interval[1]:.1%})"


def share(flags: Sequence[bool]) -> Share:
    count, of = sum(flags), len(flags)
    return Share(count, of, count / of if of else None, wilson(count, of) if of else None)


class Summary(Struct):
    tasks: int
    accuracy: Share
    failures: Share
    human_intervention: Share
    approvals: Share
    median_ms: int | None
    p95_ms: int | None
    usage: Usage
    cost_per_task: float | None

    def lines(self) -> dict[str, Any]:
        return {
            "tasks": self.tasks,
            "accuracy": self.accuracy,
            "failures": self.failures,
            "needed a person": self.human_intervention,
            "duration": "-" if self.median_ms is None else f"median {self.median_ms} ms, p95 {self.p95_ms} ms",
            "tokens": f"{self.usage.input_tokens} in, {self.usage.output_tokens} out",
            "cost": "-" if self.cost_per_task is None else f"{self.usage.cost:.4g} ({self.cost_per_task:.3g} a task)",
        }


def summarize(measured: Sequence[tuple[Measure, str]], failed: Sequence[bool]) -> Summary:
    """Each measure comes with its label, or with an empty one."""
    ended = [m for m, _ in measured if m.state in ENDED]
    durations = sorted(m.updated_at - m.accepted_at for m in ended if not (m.needed_person or m.needed_approval))
    usage = Usage()
    for m in ended:
        usage.add(m.usage)
    return Summary(
        tasks=len(measured),
        accuracy=share([m.passes(label) for m, label in measured if label]),
        failures=share(failed),
        human_intervention=share([m.needed_person for m, _ in measured]),
        approvals=share([m.needed_approval for m, _ in measured]),
        median_ms=durations[len(durations) // 2] if durations else None,
        p95_ms=durations[len(durations) * 95 // 100] if durations else None,
        usage=usage,
        cost_per_task=usage.cost / len(ended) if ended else None,
    )
