"""All that a page shows of one task, gathered in one fold of its history."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from planbus.audit.masking import Mask
from planbus.core import facts
from planbus.core.calls import Call
from planbus.core.codec import decode, encode
from planbus.core.history import Entry
from planbus.core.machine import Order
from planbus.core.pack import Pack
from planbus.core.plans import ExecutionPlan, Usage
from planbus.core.states import ENDED, READY
from planbus.core.task import Node
from planbus.core.views import iso_time, waits_for
from planbus.trail.reading import Listed, Trail, UnknownTaskError, view_of

STATUSES = {facts.Failed: "failed", facts.Paused: "paused", facts.Stopped: "stopped"}
INPUT = ("objective", "expected_output", "data", "inputs", "item", "disputed")


@dataclass(slots=True)
class Run:
    """One command, from its queue to its answer."""

    order: Order
    queued_at: int
    started_at: int | None = None
    ended_at: int | None = None
    status: str = "queued"
    error: str = ""
    calls: dict[str, Call] = field(default_factory=dict)

    def hear(self, reply: facts.Reply) -> None:
        self.calls |= {call.key: call for call in reply.calls}
        self.started_at = self.started_at or max(reply.started_at or reply.at, self.queued_at)
        self.status = "running"
        if not isinstance(reply, facts.Progressed):
            self.ended_at, self.status = max(reply.at, self.started_at), STATUSES.get(type(reply), "done")
            self.error = reply.reason if isinstance(reply, facts.Failed) else ""


class Story:
    def __init__(self, trail: Trail, listed: Listed, mask: Mask) -> None:
        self._trail, self._mask = trail, mask
        self._runs: dict[str, Run] = {}
        self._of_subtask: defaultdict[str, list[Run]] = defaultdict(list)
        self._actions: list[dict[str, Any]] = []
        self._plans: list[ExecutionPlan] = []
        for self._task, entry, fact, decision in trail.fold(listed.uid):
            self._note(entry, fact)
            for order in decision.orders if decision else ():
                run = self._runs[f"{order.run}.{order.turn}"] = Run(order, entry.at)
                self._of_subtask[order.subtask_id].append(run)
            if self._task.plan and not (self._plans and self._plans[-1] is self._task.plan):
                self._plans.append(self._task.plan)
        for run in self._runs.values():
            job = self._task.jobs.get(run.order.run)
            if run.ended_at is None and (self._task.state in ENDED or not job or job.turn != run.order.turn):
                run.status, run.ended_at = "dropped", self._task.now

    def _note(self, entry: Entry, fact: facts.Fact | None) -> None:
        if isinstance(fact, facts.Reply) and (run := self._runs.get(f"{fact.run}.{fact.turn}")):
            run.hear(fact)
        elif isinstance(fact, facts.Action):
            self._acted(entry, type(fact).__name__, fact.actor, fact.note)
        elif isinstance(fact, facts.Accepted) and fact.seed:
            self._acted(entry, "Retried", fact.seed.actor, "")

    def _acted(self, entry: Entry, kind: str, actor: str, note: str) -> None:
        self._actions.append(
            {"at": iso_time(entry.at), "type": kind, "actor": actor, "note": note, "refusal": entry.refusal}
        )

    def whole(self) -> dict[str, Any]:
        task = self._task
        pack = self._trail.revisions[task.revisions[0]] if task.revisions and task.task_type else None
        kind = pack.tasks.get(task.task_type) if pack else None
        told = {
            "goal": task.goal or (kind.goal if kind else ""),
            "context": task.context,
            "waits_for": [] if task.state in ENDED else waits_for(task),
            "plan": task.plan,
            "proposal": task.proposal,
            "previous_plan": self._plans[-2] if len(self._plans) > 1 else None,
            "nodes": [self._node(node) for node in task.nodes.values()],
            "runs": [self._run(run) | {"calls": len(run.calls)} for run in self._runs.values()],
            "actions": self._actions,
        }
        agents = [*pack.agents_of(kind), *filter(None, [kind.reviewer])] if pack and kind else []
        return {
            **self._mask.over(view_of(task) | decode(encode(told))),
            "pack": pack and pack.name,
            "conclusions": kind.conclusions if kind else [],
            "agents": {name: _agent(pack, name) for name in agents if pack},
            "seq": task.seq,
            "accepted_at": iso_time(task.accepted_at),
            "updated_at": iso_time(task.now),
            "elapsed_ms": task.now - task.accepted_at,
        }

    def subtask(self, subtask_id: str) -> dict[str, Any]:
        if subtask_id not in self._task.nodes:
            raise UnknownTaskError(f"task {self._task.task_id!r} has no subtask {subtask_id!r}")
        runs = self._of_subtask[subtask_id]
        command = decode(runs[-1].order.body) if runs else None
        told = self._node(self._task.nodes[subtask_id]) | {
            "input": command and {key: command.get(key) for key in INPUT},
        }
        return self._with_calls(told, runs)

    def role(self, name: str) -> dict[str, Any]:
        """The calls of the planner, the validator or the summarizer."""
        runs = [run for run in self._runs.values() if run.order.role == name]
        return self._with_calls({"usage": _usage(runs)}, runs)

    def _with_calls(self, told: dict[str, Any], runs: list[Run]) -> dict[str, Any]:
        told["runs"] = [self._run(run) | {"calls": list(run.calls.values())} for run in runs]
        shown: dict[str, Any] = self._mask.over(decode(encode(told)))
        return shown

    def _node(self, node: Node) -> dict[str, Any]:
        subtask, runs = node.subtask, self._of_subtask[node.id]
        started = [(run.queued_at, run.started_at, run.ended_at) for run in runs if run.started_at]
        return {
            "subtask_id": node.id,
            "agent_type": node.agent,
            "objective": subtask.objective,
            "dependencies": subtask.dependencies,
            "parent": node.parent,
            "when": subtask.when,
            "for_each": subtask.for_each,
            "state": node.state or READY,
            "attempts": node.attempts,
            "result": node.result,
            "reason": node.reason,
            "usage": _usage(runs),
            "queue_ms": sum(start - queued for queued, start, _ in started) if started else None,
            "run_ms": sum(end - start for _, start, end in started if end) if started else None,
        }

    def _run(self, run: Run) -> dict[str, Any]:
        order, zero = run.order, self._task.accepted_at
        return {
            "id": f"{order.run}.{order.turn}",
            "to": f"agent.{order.agent}" if order.agent else order.role,
            "subtask_id": order.subtask_id,
            "queued_ms": run.queued_at - zero,
            "started_ms": run.started_at and run.started_at - zero,
            "ended_ms": run.ended_at and run.ended_at - zero,
            "status": run.status,
            "error": run.error,
            "usage": _usage([run]),
        }


def _usage(runs: list[Run]) -> Usage:
    total = Usage()
    for run in runs:
        for call in run.calls.values():
            if call.usage:
                total.add(call.usage)
    return total


def _agent(pack: Pack, name: str) -> dict[str, Any]:
    agent = pack.agents[name]
    tools = [{"name": tool, "effect": pack.tools[tool].effect} for tool in agent.callable_tools]
    return {"kind": agent.kind, "description": agent.description, "fields": agent.fields, "tools": tools}
