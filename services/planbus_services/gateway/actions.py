"""What people do to a task. Each answers once the machine has decided: with the task, or with its refusal."""

import asyncio
from typing import Annotated, Any, Literal

import msgspec
from fastapi import HTTPException
from pydantic import Field

from planbus import shapes
from planbus.audit.masking import HIDDEN, Mask
from planbus.core import facts, limits
from planbus.core.codec import encode
from planbus.core.pack import read_subtask
from planbus.core.plans import ExecutionPlan, Result, SubTask
from planbus.core.task import Task
from planbus.desk import ANSWER_SECONDS, pick_ticket
from planbus_services.gateway.access import Approver, Caller
from planbus_services.gateway.finding import find
from planbus_services.gateway.routing import Body, api, promptly
from planbus_services.gateway.tasks import show_task

router = api("actions", "/v1/tasks/{task_id:text}")


class Action(Body):
    note: str = Field("", max_length=4000, description="Goes into history, with the token's name.")


class Answer(Action):
    ticket_id: str | None = Field(None, description="Needed when several tickets are open.")


class Approval(Answer):
    subject: str = Field(description="The ticket's `subject` as you saw it: the plan's hash, or the write's key.")


class Edit(Action):
    plan_hash: str = Field(description="Of the plan that you changed.")
    put: list[shapes.Json] = Field([], description="Whole subtasks, to add or to replace.")
    remove: list[str] = Field([])


class Resolution(Answer):
    how: Literal["answer", "plan", "retry", "skip", "applied"] = "answer"
    conclusion: str | None = None
    evidence: list[str] = Field([])
    output: shapes.Json = Field({})
    plan: shapes.Json | None = None


class Retry(Body):
    task_id: Annotated[str, Field(min_length=1, max_length=limits.TASK_ID_CHARS)] | None = None


async def opened(caller: Caller, task_id: str) -> tuple[Task, Mask]:
    listed, mask = await find(caller, task_id)
    return await asyncio.to_thread(caller.trail.task, listed.uid), mask


async def act(caller: Caller, task: Task, kind: type[facts.Action], **fields: Any) -> dict[str, Any]:
    async with promptly(3 * ANSWER_SECONDS):
        await caller.desk.act(task, kind, **fields)
    return await show_task(caller, task.task_id)


@router.post("/approve", response_model=shapes.Task)
async def approve(caller: Approver, task_id: str, body: Approval) -> dict[str, Any]:
    """Approve a plan, or one write. It is refused if that has changed since you saw it."""
    task, _ = await opened(caller, task_id)
    ticket_id = body.ticket_id or pick_ticket(task, None, None).ticket_id
    return await act(caller, task, facts.Approved, ticket_id=ticket_id, subject=body.subject, note=body.note)


@router.post("/reject", response_model=shapes.Task)
async def reject(caller: Approver, task_id: str, body: Answer = Answer()) -> dict[str, Any]:  # noqa: B008
    """Reject one write, which its agent is told of, or anything else, which ends the task."""
    task, _ = await opened(caller, task_id)
    ticket_id = body.ticket_id or pick_ticket(task, None, None).ticket_id
    return await act(caller, task, facts.Rejected, ticket_id=ticket_id, note=body.note)


@router.post("/cancel", response_model=shapes.Task)
async def cancel(caller: Approver, task_id: str, body: Action = Action()) -> dict[str, Any]:  # noqa: B008
    """Stop a task. No new call starts."""
    task, _ = await opened(caller, task_id)
    return await act(caller, task, facts.Cancelled, note=body.note)


@router.post("/edit", response_model=shapes.Task)
async def edit(caller: Approver, task_id: str, body: Edit) -> dict[str, Any]:
    """Change a plan, before or during its run. It is validated again, and finished work is kept."""
    task, mask = await opened(caller, task_id)
    put = _subtasks(body.put, task, mask)
    return await act(caller, task, facts.Edited, plan_hash=body.plan_hash, put=put, remove=body.remove, note=body.note)


@router.post("/resolve", response_model=shapes.Task)
async def resolve(caller: Approver, task_id: str, body: Resolution) -> dict[str, Any]:
    """Answer a ticket in one of the ways that its `choices` name."""
    task, mask = await opened(caller, task_id)
    fields: dict[str, Any] = {"ticket_id": body.ticket_id or pick_ticket(task, None, None).ticket_id}
    if body.conclusion or body.how == "applied":
        fields["result"] = Result(body.conclusion or "applied", 1.0, body.evidence, body.note, body.output)
        if len(encode(fields["result"])) > limits.RESULT_BYTES:
            raise HTTPException(413, f"a result has at most {limits.RESULT_BYTES} bytes")
    if body.plan is not None:
        try:
            fields["plan"] = msgspec.convert({"goal": task.goal} | body.plan, ExecutionPlan)
        except msgspec.ValidationError as error:
            raise HTTPException(422, f"plan: {error}") from None
        fields["plan"].subtasks = _subtasks(body.plan["subtasks"], task, mask)
    return await act(caller, task, facts.Resolved, how=body.how, note=body.note, **fields)


@router.post("/retry", response_model=shapes.Task)
async def retry(caller: Approver, task_id: str, body: Retry = Retry()) -> dict[str, Any]:  # noqa: B008
    """Start a linked task that keeps a failed one's finished work. The answer is the new task."""
    task, _ = await opened(caller, task_id)
    async with promptly(3 * ANSWER_SECONDS):
        new_id = await caller.desk.retry(task, body.task_id)
    return await show_task(caller, new_id)


def _subtasks(written: list[shapes.Json], task: Task, mask: Mask) -> list[SubTask]:
    plan = task.proposal or task.plan
    current = [msgspec.to_builtins(subtask) for subtask in plan.subtasks] if plan else []
    by_id, subtasks = {subtask["subtask_id"]: subtask for subtask in current}, []
    for value in written:
        name = str(value.get("subtask_id"))
        try:
            subtasks.append(read_subtask(_unmasked(value, mask.over(by_id.get(name)), by_id.get(name), mask)))
        except ValueError as error:
            raise HTTPException(422, f"subtask {name!r}: {error}") from None
    return subtasks


def _unmasked(sent: Any, shown: Any, real: Any, mask: Mask) -> Any:
    """What comes back as it was shown keeps its real value. The mask's own mark must never enter a plan."""
    if sent == shown:
        return real
    if isinstance(sent, dict):
        shown, real = (value if isinstance(value, dict) else {} for value in (shown, real))
        return {key: _unmasked(value, shown.get(key), real.get(key), mask) for key, value in sent.items()}
    if mask.hides and HIDDEN.encode() in encode(sent):
        raise ValueError(f"a changed value still holds {HIDDEN}; write it without, or leave it as it was")
    return sent
