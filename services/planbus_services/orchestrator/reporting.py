"""The orchestrator's metrics and log lines: how tasks end, what is retried, and what waits for people."""

import logging
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from planbus.bus.topics import agent_service
from planbus.clock import now_ms
from planbus.core.facts import Fact, TimerFired
from planbus.core.fold import Folded
from planbus.core.machine import Decision, Revisions
from planbus.core.machine.decision import Order
from planbus.core.states import ENDED, State
from planbus.core.task import Task
from planbus.telemetry import metrics

log = logging.getLogger("planbus")


def service_for(d: Decision, order: Order) -> str:
    return agent_service(d.pack.name, order.agent) if order.agent else order.role


def count(space: str, folded: Folded, fact: Fact) -> None:
    d = folded.decision
    task = d.task
    if isinstance(fact, TimerFired):
        for order in d.orders:
            metrics.RETRIES.labels(space, service_for(d, order)).inc()
    for ticket in d.tickets:
        log.info("ticket %s (%s) waits for a person", ticket.ticket_id, ticket.kind, extra=_about(task))
    if folded.outcome and not (task.revisions and d.pack.rehearsal):
        log.info("the task ended as %s", task.state, extra=_about(task))
        # A refused task's type is whatever its sender wrote, and each new label is a new series.
        ended, duration = _meters(space, task.task_type if task.revisions else "")
        ended[task.state].inc()
        duration.observe((task.now - task.accepted_at) / 1000)


def _about(task: Task) -> dict[str, str]:
    return {"task_id": task.task_id, "traceparent": task.traceparent}


@cache
def _meters(space: str, task_type: str) -> tuple[dict[State | None, Any], Any]:
    ended: dict[State | None, Any] = {s: metrics.TASKS.labels(space, task_type, s) for s in ENDED if s != "SKIPPED"}
    return ended, metrics.TASK_SECONDS.labels(space, task_type)


def report_open(space: str, tasks: Iterable[Task], revisions: Revisions) -> None:
    states = Counter[str]({state: 0 for state in State if state not in ENDED})
    tickets, oldest = Counter({("planner", "plan"): 0}), now_ms()
    for task in tasks:
        states[str(task.state)] += 1
        for ticket in task.tickets.values():
            node = task.nodes.get(ticket.subtask_id)
            service = agent_service(revisions[task.revisions[0]].name, node.agent) if node else "planner"
            tickets[service, ticket.kind] += 1
            oldest = min(oldest, task.now)
    for state, number in states.items():
        metrics.OPEN_TASKS.labels(space, state).set(number)
    for (service, kind), number in tickets.items():
        metrics.TICKETS.labels(space, service, kind).set(number)
    metrics.TICKET_SECONDS.labels(space).set(round((now_ms() - oldest) / 1000))
