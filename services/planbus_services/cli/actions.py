"""Commands by which people act on a task."""

import getpass
import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from typer import Argument, Option

from planbus.core import facts
from planbus.core.plans import ExecutionPlan, Result
from planbus.errors import PlanbusError
from planbus_services.cli.options import AsJson, Data, TaskId, complete, find_system, open_trail
from planbus_services.cli.output import note

if TYPE_CHECKING:
    from planbus.core.task import Task
    from planbus.desk import Desk

TicketId = Annotated[str | None, Option("--ticket", help="Which ticket, if several are open.")]
SubtaskId = Annotated[str | None, Option("--subtask", help="The ticket of this subtask.")]
Reason = Annotated[str, Option("--reason", "--note", help="Goes into history.")]
Actor = Annotated[str | None, Option("--by", help="Who is acting. [default: your user name]")]
PlanHash = Annotated[str | None, Option("--plan-hash", help="Act only if the plan is still the one that you saw.")]


def _at_desk(
    task_id: str, data: Path | None, by: str | None, as_json: bool, act: "Callable[[Desk, Task], Awaitable[str | None]]"
) -> None:
    """`act` may give the ID of another task to show."""
    from planbus.core.states import ENDED
    from planbus.desk import Desk
    from planbus_services.cli.trees import print_tasks
    from planbus_services.hosting.embedded import attended

    settings = find_system(data)
    trail = open_trail(settings)

    async def work() -> tuple[str, bool]:
        async with attended(settings) as (space, has_workers):
            desk = Desk(space, trail, by or getpass.getuser(), has_workers=has_workers)
            return await act(desk, await desk.task(task_id)) or task_id, has_workers

    shown, has_workers = complete(work())
    listed = trail.get(shown)
    print_tasks(trail, [listed], as_json=as_json, data=data)
    if not has_workers and listed.state not in ENDED and not listed.blocked:
        note(f"To go on: planbus run PACK --data {settings.data}")


def approve(
    task_id: TaskId,
    ticket: TicketId = None,
    subtask: SubtaskId = None,
    plan_hash: PlanHash = None,
    reason: Reason = "",
    by: Actor = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Approve a plan, or one write."""
    from planbus.desk import pick_ticket

    async def act(desk: "Desk", task: "Task") -> None:
        found = pick_ticket(task, ticket, subtask)
        await desk.act(task, facts.Approved, ticket_id=found.ticket_id, subject=plan_hash or found.subject, note=reason)

    _at_desk(task_id, data, by, as_json, act)


def reject(
    task_id: TaskId,
    ticket: TicketId = None,
    subtask: SubtaskId = None,
    reason: Reason = "",
    by: Actor = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Reject one write, which its agent is told of, or anything else, which ends the task."""
    from planbus.desk import pick_ticket

    async def act(desk: "Desk", task: "Task") -> None:
        await desk.act(task, facts.Rejected, ticket_id=pick_ticket(task, ticket, subtask).ticket_id, note=reason)

    _at_desk(task_id, data, by, as_json, act)


def cancel(task_id: TaskId, reason: Reason = "", by: Actor = None, data: Data = None, as_json: AsJson = False) -> None:
    """Stop a task. No new call starts."""

    async def act(desk: "Desk", task: "Task") -> None:
        await desk.act(task, facts.Cancelled, note=reason)

    _at_desk(task_id, data, by, as_json, act)


def retry(
    task_id: TaskId,
    new_id: Annotated[str | None, Option("--as", help="The new task's ID. [default: ID-retry-1]")] = None,
    by: Actor = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Start a linked task that keeps a failed one's finished work."""
    _at_desk(task_id, data, by, as_json, lambda desk, task: desk.retry(task, new_id))


def resolve(
    task_id: TaskId,
    conclusion: Annotated[str | None, Option(help="Your answer.")] = None,
    evidence: Annotated[list[str] | None, Option(help="What it rests on. Repeat it for more.")] = None,
    output: Annotated[str, Option(metavar="JSON", help="Its output, or the reply of an applied write.")] = "{}",
    again: Annotated[bool, Option("--retry", help="Try again. For a write: it did not take effect.")] = False,
    skip: Annotated[bool, Option("--skip", help="Go on without this subtask.")] = False,
    applied: Annotated[bool, Option("--applied", help="The write did take effect.")] = False,
    plan: Annotated[Path | None, Option(metavar="FILE", help="A plan, in place of the planner's.")] = None,
    ticket: TicketId = None,
    subtask: SubtaskId = None,
    reason: Reason = "",
    by: Actor = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Answer a ticket: a conflict, a takeover, a failure, or a write whose result is unknown."""
    from planbus.desk import pick_ticket
    from planbus.text import read_text

    ways = {"answer": conclusion, "retry": again, "skip": skip, "applied": applied, "plan": plan}
    if len(chosen := [how for how, value in ways.items() if value]) != 1:
        raise PlanbusError(
            "give one of --conclusion, --retry, --skip, --applied or --plan; `planbus why` says which fit"
        )
    fields: dict[str, Any] = {"how": chosen[0], "note": reason}
    if conclusion or applied:
        fields["result"] = Result(conclusion or "applied", 1.0, evidence or [], reason, _json("--output", output, dict))
    if plan:
        fields["plan"] = _json(str(plan), read_text(plan), ExecutionPlan)

    async def act(desk: "Desk", task: "Task") -> None:
        await desk.act(task, facts.Resolved, ticket_id=pick_ticket(task, ticket, subtask).ticket_id, **fields)

    _at_desk(task_id, data, by, as_json, act)


def edit(
    task_id: TaskId,
    subtask: Annotated[str | None, Argument(help="The subtask to change, add or remove.")] = None,
    objective: Annotated[str | None, Option(help="Its new objective.")] = None,
    agent: Annotated[str | None, Option(help="Its new agent.")] = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="KEY=JSON", help="Any other of its fields.")] = None,
    remove: Annotated[bool, Option("--remove", help="Take it out of the plan.")] = False,
    plan: Annotated[Path | None, Option(metavar="FILE", help="A changed copy of `show ID --plan`.")] = None,
    plan_hash: PlanHash = None,
    reason: Reason = "",
    by: Actor = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Change a plan, before or during its run. It is validated again, and finished work is kept."""
    from planbus.core.pack import read_subtask
    from planbus.text import read_text

    if (subtask is None) == (plan is None):
        raise PlanbusError("name a subtask to change, or give a whole plan with --plan")
    changes = {key: _loose(value) for key, _, value in (item.partition("=") for item in settings or ())}
    changes |= {key: value for key, value in (("objective", objective), ("agent_type", agent)) if value is not None}

    async def act(desk: "Desk", task: "Task") -> None:
        current = {item.subtask_id: item for item in task.plan.subtasks} if task.plan else {}
        if plan:
            put = _json(str(plan), read_text(plan), ExecutionPlan).subtasks
            removed = sorted(current.keys() - {item.subtask_id for item in put})
        elif remove:
            put, removed = [], [str(subtask)]
        else:
            before = msgspec.to_builtins(current.get(str(subtask), {}))
            try:
                put, removed = [read_subtask(before | changes | {"subtask_id": subtask})], []
            except ValueError as error:
                raise PlanbusError(f"{'' if before else 'as a new '}subtask {subtask!r}: {error}") from None
        await desk.act(task, facts.Edited, plan_hash=plan_hash or task.plan_hash, put=put, remove=removed, note=reason)

    _at_desk(task_id, data, by, as_json, act)


def _json(source: str, text: str, shape: Any) -> Any:
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise PlanbusError(f"{source}: {error}") from None


def _loose(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value
