"""The rules that a task's history must show were kept.

This reads the facts and the pack for itself. Replay would repeat a fault of the machine, and this does not.
"""

from collections.abc import Iterator, Mapping

from planbus.audit.reach import Reach
from planbus.core import facts
from planbus.core.history import Entry, Issued
from planbus.core.machine.decision import UNTYPED
from planbus.core.machine.planning import type_choices
from planbus.core.pack import Pack
from planbus.core.plans import ExecutionPlan, SubTask

Subtasks = dict[str, SubTask]


class Conduct:
    """Follows one task, and says which rules each of its records breaks."""

    def __init__(self, accepted: facts.Accepted, revisions: Mapping[str, Pack]) -> None:
        self._revisions, self._candidates = revisions, accepted.revisions
        self._pack, self._type = revisions[accepted.revisions[0]], UNTYPED
        self._is_typed = bool(accepted.task_type)
        # A plan passes through these in turn. A subtask may run while its latest form is the one that was released.
        self._proposed: Subtasks | None = None
        self._validated: Subtasks = {}
        self._released: Subtasks = {}
        self._finished: set[str] = set()
        self._tickets: dict[str, tuple[str, str, Subtasks]] = {}
        seed = accepted.seed
        self._reach = Reach(seed)
        if accepted.task_type:
            self._begin(accepted.task_type, seed.plan if seed else None)

    def follow(self, entry: Entry, fact: facts.Fact | None) -> Iterator[str]:
        if isinstance(fact, facts.Reply):
            yield from self._reach.check(fact, self._pack, self._type)
        if entry.refusal:
            if not isinstance(fact, facts.Action):
                self._proposed = None  # the validator turned an edit down
        elif fact:
            self._take(entry, fact)
        for name, _, state, _ in entry.transitions:
            if state == "SUCCEEDED":
                self._finished.add(name)
        for ticket in entry.tickets:
            self._tickets[ticket["ticket_id"]] = ticket["kind"], ticket.get("subject", ""), self._validated
            if ticket["kind"] == "question" and (broken := self._check_release(ticket["subtask_id"])):
                yield broken
        for command in entry.commands:
            self._reach.out[command.id] = command
            if broken := self._check_command(command):
                yield broken

    # Plans

    def _begin(self, task_type: str, seeded: ExecutionPlan | None) -> None:
        self._type, self._is_typed = self._pack.tasks.get(task_type, self._type), True
        if plan := self._type.plan or seeded:
            self._propose(plan)
            if self._type.plan and not self._asks_validator():
                self._validate()

    def _take(self, entry: Entry, fact: facts.Fact) -> None:
        if not self._is_typed:
            if entry.task_type and isinstance(fact, facts.Finished | facts.Resolved) and fact.result:
                revision, task_type = type_choices(self._revisions, self._candidates)[fact.result.conclusion]
                self._pack = self._revisions[revision]
                self._begin(task_type, None)
        elif isinstance(fact, facts.PlanProposed | facts.Resolved) and fact.plan:
            if isinstance(fact, facts.PlanProposed) or fact.how == "plan":
                self._propose(fact.plan)
        elif isinstance(fact, facts.PlanChecked):
            if fact.verdict.approved:
                self._validate()
        elif isinstance(fact, facts.Edited):
            kept = {name: subtask for name, subtask in self._validated.items() if name not in fact.remove}
            self._proposed = kept | {s.subtask_id: s for s in fact.put if s.subtask_id not in self._finished}
            if not self._asks_validator():
                self._validate()
        elif isinstance(fact, facts.Approved | facts.Resolved) and fact.ticket_id in self._tickets:
            self._answered(fact, *self._tickets.pop(fact.ticket_id))

    def _answered(self, fact: facts.Approved | facts.Resolved, kind: str, subject: str, plan: Subtasks) -> None:
        if isinstance(fact, facts.Resolved):
            if kind == "unknown_write":
                self._reach.allowed_writes.add(subject)
        elif fact.subject != subject:
            return
        elif kind == "plan":
            self._released = plan
        elif kind == "write":
            self._reach.allowed_writes.add(subject)
        else:
            self._validate()  # a person stood in for the validator

    def _asks_validator(self) -> bool:
        return self._pack.validator is not None and self._type.asks("validator")

    def _propose(self, plan: ExecutionPlan) -> None:
        done = {name: subtask for name, subtask in self._validated.items() if name in self._finished}
        self._proposed = {subtask.subtask_id: subtask for subtask in plan.subtasks} | done

    def _validate(self) -> None:
        if self._proposed is not None:
            self._validated, self._proposed = self._proposed, None
            if not self._needs_approval():
                self._released = self._validated

    def _needs_approval(self) -> bool:
        if self._type.approval != "on_write":
            return self._type.approval == "always"
        to_run = {subtask.agent_type for name, subtask in self._validated.items() if name not in self._finished}
        return not self._pack.writers.isdisjoint({*to_run, self._type.reviewer})

    # Commands

    def _check_command(self, command: Issued) -> str | None:
        if not command.to.startswith("agent."):
            seen = [field for field in command.fields if field not in self._type.planner_fields]
            return f"the {command.to} was given fields outside planner_fields: {', '.join(seen)}" if seen else None
        name, subtask_id = command.to.removeprefix("agent."), command.subtask_id.partition("[")[0]
        agent = self._pack.agents.get(name)
        if agent is None or agent.person:
            return f"the pack has no agent {name!r} that a worker may run"
        if extra := [field for field in command.fields if field not in agent.fields]:
            return f"agent {name!r} was given fields outside its list: {', '.join(extra)}"
        if subtask_id == "review" and self._released and self._stands_for(name, self._type.reviewer):
            return None
        if broken := self._check_release(subtask_id, may_review=False):
            return broken
        planned = self._released[subtask_id].agent_type
        if not self._stands_for(name, planned):
            return f"subtask {subtask_id!r} went to agent {name!r}, and its plan names {planned!r}"
        if planned not in self._pack.agents_of(self._type):
            return f"agent {name!r} is not among those of the task type"
        return None

    def _check_release(self, subtask_id: str, *, may_review: bool = True) -> str | None:
        subtask_id = subtask_id.partition("[")[0]
        if may_review and subtask_id == "review" and self._released and self._type.reviewer:
            return None
        subtask = (self._validated if self._proposed is None else self._proposed).get(subtask_id)
        if subtask is None or subtask != self._validated.get(subtask_id):
            return f"subtask {subtask_id!r} started before a plan with it had passed validation"
        if subtask != self._released.get(subtask_id):
            return f"subtask {subtask_id!r} started before its plan was approved"
        return None

    def _stands_for(self, name: str, planned: str | None) -> bool:
        return name == planned or (planned in self._pack.agents and self._pack.agents[planned].fallback == name)
