"""A task as people and upstream systems see it."""

from datetime import UTC, datetime
from typing import Any

from msgspec import structs

from planbus.core import limits
from planbus.core.codec import encode
from planbus.core.machine.people import choices_for
from planbus.core.machine.replies import ROLE_OF
from planbus.core.machine.results import in_brief
from planbus.core.states import ENDED, READY
from planbus.core.task import Job, Node, Task, Ticket


def view(task: Task) -> dict[str, Any]:
    """The shape of an outcome, whether or not the task has ended. `history_hash` is added by the caller."""
    ending = task.ending if task.state in ENDED else None
    result = ending and ending.result
    shown: dict[str, Any] = {
        "task_id": task.task_id,
        "task_type": task.task_type or None,
        "state": task.state,
        "conclusion": result.conclusion if result else None,
        "confidence": result.confidence if result else None,
        "evidence": result.evidence if result else [],
        "reason": ending.reason if ending else "; ".join(waits_for(task)[:3]),
        "output": result.output if result else {},
        "subtasks": [_subtask_view(node) for node in task.nodes.values()],
        "usage": task.usage,
        "revision": task.revisions[0] if task.revisions else None,
    }
    if task.retry_of:
        shown["retry_of"] = task.retry_of
    unknown = [
        {"subtask_id": name, "tool": call.name, "idempotency_key": call.key}
        for name, writes in task.writes.items()
        for call in writes.made.values()
        if call.status == "unknown"
    ]
    if unknown:
        shown["unknown_writes"] = unknown
    if not ending:
        shown["plan_hash"] = task.plan_hash or None
        shown["tickets"] = [ticket_view(task, ticket) for ticket in task.tickets.values()]
    return shown


def _subtask_view(node: Node) -> dict[str, Any]:
    result = node.result
    shown = {
        "subtask_id": node.id,
        "agent_type": node.agent,
        "state": node.state or READY,
        "attempts": node.attempts,
        "conclusion": limits.clip(result.conclusion, 200) if result else None,
        "confidence": result.confidence if result else None,
    }
    if node.reason and not result:
        shown["reason"] = limits.clip(node.reason, 200)
    return shown


def ticket_view(task: Task, ticket: Ticket) -> dict[str, Any]:
    nodes = (task.nodes[name] for name in ticket.about if name in task.nodes)
    details = {
        "subject": ticket.subject,
        "subtask_id": ticket.subtask_id,
        "raw_answer": ticket.raw_answer,
        "write": ticket.write and {"tool": ticket.write.name, "arguments": ticket.write.input},
        "conclusions": ticket.conclusions,
        "input": ticket.input,
        "draft": ticket.draft and structs.asdict(ticket.draft),
        "findings": {node.id: structs.asdict(in_brief(node.result)) for node in nodes if node.result},
    }
    item = {} if ticket.item is None else {"item": ticket.item}
    return {
        "ticket_id": ticket.ticket_id,
        "kind": ticket.kind,
        "reason": ticket.reason,
        "choices": [*choices_for(ticket), "reject"],
        **item,
    } | {key: value for key, value in details.items() if value}


def waits_for(task: Task) -> list[str]:
    """Why a task has not ended, as sentences."""
    lines = [f"a person must answer ticket {t.ticket_id}: {t.reason}" for t in task.tickets.values()]
    return lines + [_describe(task, job) for job in task.jobs.values()]


def _describe(task: Task, job: Job) -> str:
    node = task.nodes.get(job.node)
    who = f"agent {node.agent} (subtask {node.id})" if node else f"the {ROLE_OF.get(job.kind, 'agent')}"
    if job.stopping:
        return f"{who} was told to stop, and has not answered yet"
    if job.due:
        return f"{who} will {'probe' if job.outage_since else 'retry'} at {iso_time(job.due)}: {job.last_error}"
    return f"{who} is working" if job.started else f"{who} has a command in its queue"


def iso_time(ms: int) -> str:
    return datetime.fromtimestamp(ms / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def outcome_event(task: Task, outcome: bytes, space: str) -> bytes:
    """The structured CloudEvent that carries an outcome."""
    head = {
        "specversion": "1.0",
        "id": task.uid,
        "source": f"/planbus/{space}",
        "type": f"planbus.task.{str(task.state).lower()}",
        "subject": task.task_id,
        "time": iso_time(task.now),
        "datacontenttype": "application/json",
    }
    return b'%b,"data":%b}' % (encode(head)[:-1], outcome)
