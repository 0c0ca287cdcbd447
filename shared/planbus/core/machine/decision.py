"""One step of the machine: the task being changed, and the output gathered on the way."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from planbus.core.limits import clip
from planbus.core.pack import Pack, TaskType
from planbus.core.plans import Result
from planbus.core.states import SUBTASK_MOVES, TASK_MOVES, IllegalMoveError, State
from planbus.core.task import Job, Node, Task, Ticket, TicketKind

Revisions = Mapping[str, Pack]

Transition = tuple[str | None, State | None, State, str]
"""The subtask (or None for the task), the state before, the state after, and the cause."""

UNTYPED = TaskType()


class Order(Struct, gc=False):
    """A command, ready to publish."""

    role: str
    agent: str
    run: str
    turn: int
    body: bytes
    subtask_id: str
    fields: list[str]
    """Those of the context whose values it holds."""
    field_names: list[str]
    """Those that it only names."""


class RefusedActionError(Exception):
    """A person asked for something that cannot be done. It is raised before anything has changed."""


class Decision:
    def __init__(self, task: Task, revisions: Revisions, cause: str) -> None:
        self.task = task
        self.revisions = revisions
        self.cause = cause
        self.transitions: list[Transition] = []
        self.orders: list[Order] = []
        self.stops: list[Job] = []
        self.tickets: list[Ticket] = []
        self.broken: list[tuple[Job, str]] = []
        """Jobs whose command could not be built, with the reason."""
        self.sums: dict[str, Result] = {}
        """What each finished `for_each` adds up to, so that a fan-out over it does not add it up for every item."""
        self.refusal = ""
        if task.revisions:
            self.find_type()

    def find_type(self) -> None:
        self.pack = self.revisions[self.task.revisions[0]]
        self.type = self.pack.tasks.get(self.task.task_type, UNTYPED)

    def move_task(self, state: State, cause: str) -> None:
        before = self.task.state
        if state is not before:
            if state not in TASK_MOVES.get(before, ()):
                raise IllegalMoveError(f"the task cannot move from {before} to {state} ({cause})")
            self.task.state = state
            self.transitions.append((None, before, state, clip(cause, 300)))

    def move(self, node: Node, state: State, cause: str) -> None:
        before = node.state
        if state is not before:
            if state not in SUBTASK_MOVES[before]:
                raise IllegalMoveError(f"subtask {node.id!r} cannot move from {before} to {state} ({cause})")
            node.state = state
            self.transitions.append((node.id, before, state, clip(cause, 300)))

    def ask_person(self, kind: TicketKind, reason: str, **details: Any) -> None:
        ticket = Ticket(f"t{self.task.next_number()}", kind, reason, **details)
        self.task.tickets[ticket.ticket_id] = ticket
        self.tickets.append(ticket)

    def stop(self, job: Job) -> None:
        """Take a job back. One that a worker may hold stays until that worker has answered for its calls."""
        if job.due:
            del self.task.jobs[job.run]
        elif not job.stopping:
            job.stopping = self.task.unconfirmed = True
            self.stops.append(job)
