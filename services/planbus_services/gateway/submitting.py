"""Taking tasks in. What intake would refuse is refused here first, so that the caller hears of it."""

import asyncio
import uuid
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from fastapi import HTTPException, Query, Request, Response

from planbus import shapes
from planbus.client import Client
from planbus.clock import now_ms
from planbus.core import limits
from planbus.core.codec import encode
from planbus.core.facts import Accepted
from planbus.desk import RefusedError
from planbus.routing import route
from planbus.submissions import RefusedTaskError, Submission, out_of_event, read_submission
from planbus.trail.database import OUTAGES
from planbus.trail.reading import Listed, Trail
from planbus_services.gateway.access import Caller, Submitter
from planbus_services.gateway.finding import note_sent
from planbus_services.gateway.routing import api, promptly
from planbus_services.gateway.site import Site
from planbus_services.gateway.streams import holding
from planbus_services.gateway.tasks import show_task

LONGEST_WAIT_SECONDS = 600
TASK = msgspec.json.schema(Submission)["$defs"]["Submission"] | {"required": []}
Wait = Annotated[float, Query(ge=0, le=LONGEST_WAIT_SECONDS, description="Seconds to wait for its outcome.")]

router = api("tasks")


@router.post(
    "/tasks",
    status_code=202,
    response_model=shapes.Task | shapes.Receipt,
    responses={200: {"model": shapes.Task, "description": "It has ended, or waits for a person"}},
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": {"schema": TASK}}}},
)
async def submit_task(caller: Submitter, request: Request, response: Response, wait: Wait = 0) -> dict[str, Any]:
    """Submit a task, bare or as a CloudEvent. The same task sent again runs once. Without an ID, it is given one."""
    answer = await run(caller, out_of_event(await request.json()), wait)
    response.status_code = 200 if "state" in answer else 202
    return answer


async def run(caller: Caller, value: Any, wait: float) -> dict[str, Any]:
    """The task, if it comes to rest in time, and otherwise its ID."""
    if not wait:
        return {"task_id": (await publish(caller.site, value))[0].task_id}
    with holding(caller):
        return await settled(caller, *await publish(caller.site, value), wait)


async def settled(caller: Caller, task: Submission, stale: str | None, wait: float) -> dict[str, Any]:
    with suppress(TimeoutError):
        async with asyncio.timeout(wait):
            listed = await caller.site.changes.until(task.task_id, lambda now: now.uid != stale and now.at_rest)
        await asyncio.to_thread(_is_a_repeat, caller.trail, task, listed)  # another may have taken the ID first
        return await show_task(caller, task.task_id)
    return {"task_id": task.task_id}


async def publish(site: Site, value: Any) -> tuple[Submission, str | None]:
    """The task, and the uid of an earlier one whose ID it takes over."""
    is_named = not isinstance(value, dict) or value.get("task_id") is not None
    task = read_submission(value if is_named else value | {"task_id": uuid.uuid4().hex})
    if task.task_id in (".", ".."):
        raise HTTPException(422, "no address can hold this task_id; choose another")
    stale = await asyncio.to_thread(_stale_uid, site.trail, task) if is_named else None
    async with promptly():
        try:
            route(site.space.catalog, task)
        except RefusedTaskError:
            await site.space.catalog.catch_up()
            route(site.space.catalog, task)
        note_sent(site, task)
        await Client(site.space).send(
            task.task_id, encode({k: v for k, v in msgspec.structs.asdict(task).items() if v})
        )
        await site.space.bus.acknowledged()
    return task, stale


def _stale_uid(trail: Trail, task: Submission) -> str | None:
    with suppress(*OUTAGES):  # tasks are taken in while the database is down, and intake still drops repeats
        if (earlier := trail.find([task.task_id]).get(task.task_id)) and not _is_a_repeat(trail, task, earlier):
            return earlier.uid
    return None


def _is_a_repeat(trail: Trail, task: Submission, earlier: Listed) -> bool:
    first = trail.openings([earlier.uid]).get(earlier.uid)
    if not isinstance(first, Accepted) or now_ms() - first.at > limits.REPEAT_WINDOW_SECONDS * 1000:
        return False
    if first.content_hash != task.content_hash:
        raise RefusedError(f"the task ID {task.task_id!r} is in use, with different content")
    return True
