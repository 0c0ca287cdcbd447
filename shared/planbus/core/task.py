"""The state of one open task. A snapshot is this, as JSON."""

from typing import Any, Literal

from msgspec import Raw, Struct, field

from planbus.core.calls import Call, Writes
from planbus.core.facts import Kept
from planbus.core.plans import ExecutionPlan, Result, SubTask, Usage
from planbus.core.states import State

JobKind = Literal["classify", "plan", "validate", "summarize", "conclude", "execute", "reconsider", "review"]
TicketKind = Literal["plan", "write", "unknown_write", "conflict", "takeover", "failure", "question", "handover"]


class Node(Struct, omit_defaults=True, gc=False):
    """A subtask and how far it has come."""

    id: str
    subtask: SubTask
    state: State | None = None
    attempts: int = 0
    result: Result | None = None
    reason: str = ""
    begun: bool = False
    waiting: int = 0
    """How many of its dependencies, or then of its items, have not ended."""
    dependents: tuple[str, ...] = ()
    items: tuple[str, ...] = ()
    parent: str = ""
    item: Any = None
    review: bool = False
    fallback: str = ""
    """The agent that took over from the planned one."""
    asked_again: bool = False
    settled: bool = False

    @property
    def agent(self) -> str:
        return self.fallback or self.subtask.agent_type


class Job(Struct, omit_defaults=True, gc=False):
    """Work that a worker owes the task: queued, running, asleep until `due`, or parked on a ticket."""

    kind: JobKind
    node: str = ""
    agent: str = ""
    run: str = ""
    turn: int = 0
    failures: int = 0
    due: int = 0
    started: bool = False
    stopping: bool = False
    outdated: bool = False
    """Whether its subtask has been edited since, so that only its calls still count."""
    outage_since: int = 0
    last_error: str = ""
    avoid: tuple[str, ...] = ()
    reported: tuple[str, ...] = ()
    """The calls of this turn that came ahead of its answer."""
    about: tuple[str, ...] = ()
    """The subtasks whose results it is to summarize or weigh."""


class Ticket(Struct, omit_defaults=True):
    """A question for a person."""

    ticket_id: str
    kind: TicketKind
    reason: str
    subject: str = ""
    subtask_id: str = ""
    raw_answer: str = ""
    write: Call | None = None
    about: tuple[str, ...] = ()
    job: Job | None = None
    conclusions: list[str] = []
    """The ones that an answer may give. With none, any."""
    input: dict[str, Any] = {}
    item: Any = None
    draft: Result | None = None
    """What an agent said when it handed over."""


class Ending(Struct, omit_defaults=True):
    state: State
    reason: str = ""
    result: Result | None = None
    due: int = 0
    """When to stop waiting for calls that are under way."""


class Task(Struct, omit_defaults=True):
    task_id: str
    uid: str
    task_type: str
    now: int
    accepted_at: int
    revisions: list[str] = []
    goal: str = ""
    context: dict[str, Raw] = {}
    traceparent: str = ""
    state: State | None = None
    deadline: int = 0
    wake: int = 0
    """The earliest moment at which a timer may have something to do."""
    epoch: str = ""
    counter: int = 0
    usage: Usage = field(default_factory=Usage)
    seq: int = 0
    history_hash: str = ""
    actions: list[str] = []

    plan: ExecutionPlan | None = None
    plan_hash: str = ""
    approved: str = ""
    """The hash of the last plan that was released."""
    released: bool = False
    """Whether the plan has passed validation and approval, so that its subtasks may start."""
    proposal: ExecutionPlan | None = None
    edited: bool = False
    """Whether the proposal is a person's edit, which leaves the plan as it was if it is rejected."""
    problems: list[str] = []
    plans: int = 0
    replans: int = 0
    replanning: bool = False

    nodes: dict[str, Node] = {}
    unfinished: int = 0
    ready: list[str] = []
    """Subtasks whose dependencies have ended, as a queue that starts at `taken`."""
    taken: int = 0
    held: list[str] = []
    jobs: dict[str, Job] = {}
    unconfirmed: bool = False
    """Whether a worker that was told to stop may not have answered yet."""
    tickets: dict[str, Ticket] = {}

    agreed: str | None = None
    disputed: bool = False
    ruling: Result | None = None
    ruled_by_person: bool = False
    conflicts: list[str] = []
    draft: Result | None = None
    """A final answer that the planner was unsure of."""
    digest: Result | None = None
    undigested: list[str] = []
    summarizing: bool = False
    ending: Ending | None = None

    retry_of: str = ""
    as_of: int = 0
    write_scope: str = ""
    kept: dict[str, Kept] = {}
    writes: dict[str, Writes] = {}
    rejected: list[str] = []
    """Hashes of the writes that a person rejected."""

    def next_number(self) -> int:
        self.counter += 1
        return self.counter
