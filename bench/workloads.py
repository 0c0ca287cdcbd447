"""The work that every system is given, as data and plain functions. Nothing here knows a system."""

import asyncio
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Agent:
    description: str
    prompt: str
    fields: tuple[str, ...]


def _agent(subject: str, *fields: str) -> Agent:
    return Agent(
        description=f"Reads {subject} and says who is at fault.",
        prompt=f"You judge shop disputes from {subject} alone. Blame the buyer, seller or carrier, and give evidence.",
        fields=("order_id", *fields),
    )


AGENTS = {
    "logistics": _agent("the tracking history", "tracking"),
    "payment": _agent("the payment records", "payments"),
    "chat": _agent("the parties' messages", "messages"),
    "rules": _agent("the after-sales rules", "claim", "policy"),
}
GOAL = "Decide who is responsible."
PLANNER_FIELDS = ("claim",)
CONCLUSIONS = ("buyer", "seller", "carrier")

# What the steps answer, whether a model or a function is behind them.
CONCLUSION = "carrier"
RESULT: Json = {"conclusion": CONCLUSION, "confidence": 0.92, "evidence": ["The parcel left the depot damaged."]}
VERDICT: Json = {"approved": True}
PLAN: Json = {
    "goal": GOAL,
    "subtasks": [{"subtask_id": name, "agent_type": name, "objective": f"Check the {name}."} for name in AGENTS],
}

_FIELD_WORDS = {"claim": 30, "tracking": 70, "payments": 55, "messages": 85, "policy": 55}
_VOCABULARY = """
    parcel depot courier scanned delayed arrived signed damaged opened sealed weight label route driver address refund
    charge invoice card balance credit receipt voucher deposit buyer seller carrier wrote replied asked promised denied
    photo box screen cracked missing wrong late return within days unless policy covers proof must order item the was
    after before not and with from Monday Friday morning evening north harbour warehouse
""".split()  # noqa: SIM905


def context(index: int) -> dict[str, str]:
    """About 2 KB that differ from task to task, so that compression gains no more than it would on real text."""
    choices = random.Random(index).choices
    texts = {field: " ".join(choices(_VOCABULARY, k=words)) for field, words in _FIELD_WORDS.items()}
    return {"order_id": f"A{index:08}", **texts}


def pick(data: Mapping[str, str], fields: Sequence[str]) -> dict[str, str]:
    return {field: data[field] for field in fields}


async def work(seconds: float = 0) -> Json:
    """The body of a function step."""
    if seconds:
        await asyncio.sleep(seconds)
    return RESULT


@dataclass(frozen=True)
class Step:
    name: str
    after: tuple[str, ...] = ()
    fields: tuple[str, ...] = ("order_id",)
    seconds: float = 0


@dataclass(frozen=True)
class Workload:
    """What one task does. Each task has a `context`, and must end with `CONCLUSION`.

    With `chains`, they run side by side, and each number is a step that sleeps for so many seconds.
    Without, the task is a dispute: plan, validate, the `AGENTS` in parallel, conclude.
    """

    name: str
    chains: Sequence[Sequence[float]] = ()
    model_calls: int = 0

    @property
    def steps(self) -> list[Step]:
        """The task as a graph, with each step listed after those that it waits for."""
        if self.chains:
            return [
                Step(f"c{row}s{place}", (f"c{row}s{place - 1}",) if place else (), seconds=seconds)
                for row, chain in enumerate(self.chains)
                for place, seconds in enumerate(chain)
            ]
        return [
            Step("plan", (), PLANNER_FIELDS),
            Step("validate", ("plan",), ()),
            *(Step(name, ("validate",), agent.fields) for name, agent in AGENTS.items()),
            Step("conclude", tuple(AGENTS), ()),
        ]

    @property
    def width(self) -> int:
        """How many steps of one task can run at once."""
        return len(self.chains or AGENTS)

    @property
    def flat(self) -> bool:
        """Whether no step waits for another."""
        return {len(chain) for chain in self.chains} == {1}

    @property
    def critical_path(self) -> float:
        """The seconds that a task would take on an engine that cost nothing."""
        return max(map(sum, self.chains), default=0)


def disputes() -> Workload:
    return Workload("disputes", model_calls=len(AGENTS) + 3)


def functions() -> Workload:
    return Workload("functions")


def fanout(width: int = 200) -> Workload:
    return Workload(f"fanout{width}", ((0,),) * width)


def chains(seed: int = 1) -> Workload:
    uniform = random.Random(seed).uniform
    return Workload("chains", tuple(tuple(round(uniform(0.2, 1.8), 3) for _ in range(3)) for _ in range(8)))


def waiting() -> Workload:
    """One step that outlasts any measurement."""
    return Workload("waiting", ((3600,),))
