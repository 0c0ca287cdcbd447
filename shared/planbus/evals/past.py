"""Recorded tasks, read from the SQL store."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
from sqlalchemy import select

from planbus.audit.masking import Mask
from planbus.core.calls import NOTHING, Call
from planbus.core.commands import Execute
from planbus.core.facts import Accepted, Fact, Reply, decode_fact
from planbus.core.history import Entry
from planbus.core.machine import decide, new_task
from planbus.core.pack import Pack
from planbus.core.task import Task, Ticket
from planbus.trail.database import as_column
from planbus.trail.reading import Trail
from planbus.trail.schema import tasks

_decode_execute = msgspec.json.Decoder(Execute).decode


@dataclass(frozen=True)
class Period:
    """The tasks that were accepted from `since` up to `until`."""

    since: int | None = None
    until: int | None = None
    task_type: str | None = None

    def tasks(self, trail: Trail) -> list[tuple[str, int]]:
        """The uid of each, oldest first, with the number of its latest record."""
        query = select(tasks.c.uid, tasks.c.seq).where(tasks.c.space == trail.space)
        if self.since is not None:
            query = query.where(tasks.c.accepted_at >= self.since)
        if self.until is not None:
            query = query.where(tasks.c.accepted_at < self.until)
        if self.task_type:
            query = query.where(tasks.c.task_type == as_column(self.task_type))
        with trail.engine.connect() as connection:
            return [(uid, seq) for uid, seq in connection.execute(query.order_by(tasks.c.accepted_at, tasks.c.uid))]

    def uids(self, trail: Trail) -> list[str]:
        return [uid for uid, _ in self.tasks(trail)]


@dataclass
class Story:
    """One task's history, folded again to get back what history names only by hash."""

    entries: list[Entry]
    facts: list[Fact]
    task: Task
    pack: Pack
    commands: dict[str, Execute]
    """By run."""
    tickets: dict[str, Ticket]

    @cached_property
    def mask(self) -> Mask:
        return Mask([self.pack], self.task.context)

    def hide(self, data: Any) -> Any:
        """JSON that is all the task's own, without the values of its sensitive fields."""
        return self.mask.over({"output": data})["output"]

    @cached_property
    def calls(self) -> dict[str, dict[str, Call]]:
        """The calls that were answered, by run and key."""
        calls: dict[str, dict[str, Call]] = {}
        for fact in self.facts:
            if isinstance(fact, Reply):
                calls.setdefault(fact.run, {}).update((c.key, c) for c in fact.calls if c.status in ("done", "refused"))
        return calls


def stories(trail: Trail, uids: list[str]) -> Iterator[Story]:
    """Real tasks only: neither refused ones nor shadows."""
    for uid in uids:
        entries = trail.entries(uid)
        facts: list[Fact] = [decode_fact(entry.fact) for entry in entries if entry.fact != NOTHING]
        if not facts or not isinstance(facts[0], Accepted) or trail.revisions[facts[0].revisions[0]].rehearsal:
            continue
        task, commands, tickets = new_task(facts[0]), dict[str, Execute](), dict[str, Ticket]()
        for fact in facts:
            if decision := decide(task, fact, trail.revisions):
                commands |= {order.run: _decode_execute(order.body) for order in decision.orders if order.agent}
                tickets |= {ticket.ticket_id: ticket for ticket in decision.tickets}
        yield Story(entries, facts, task, trail.revisions[task.revisions[0]], commands, tickets)
