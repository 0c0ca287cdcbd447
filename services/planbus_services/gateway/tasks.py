"""Looking at tasks."""

import asyncio
from collections.abc import AsyncIterator
from datetime import datetime
from typing import Annotated, Any

from fastapi import Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from planbus import shapes
from planbus.core.codec import decode
from planbus.core.states import ENDED, WAITING_APPROVAL, State
from planbus.trail.reading import view_of
from planbus.trail.searching import Filter, count_states
from planbus.trail.words import fold_case
from planbus_services.gateway.access import Operator, Reader
from planbus_services.gateway.details import Story
from planbus_services.gateway.finding import QueuedError, find, revealing
from planbus_services.gateway.listing import list_page
from planbus_services.gateway.routing import api, in_ms
from planbus_services.gateway.streams import EVENTS, event, stream

EVENT_PAUSE_SECONDS = 0.05
Reveal = Annotated[bool, Query(description="Show the values of sensitive fields. For auditors and admins.")]

router = api("tasks")


class Paging(BaseModel):
    limit: int = Field(50, ge=1, le=500)
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,15}\.[0-9a-z-]{1,80}$", description="The last page's `next`.")
    reveal: bool = False


class TaskQuery(Paging):
    q: str = Field("", max_length=200, description="Words in a task's ID, type, goal or short context values.")
    state: list[State] = []
    task_type: str | None = Field(None, max_length=200)
    since: datetime | None = None
    until: datetime | None = None
    shadows: bool = Field(False, description="Include the copies of tasks that a shadow canary ran.")


@router.get("/tasks", response_model=shapes.Page[shapes.Row])
async def list_tasks(caller: Reader, query: Annotated[TaskQuery, Query()]) -> dict[str, Any]:
    """Search and filter tasks, the latest first."""
    words = sorted(set(fold_case(query.q).split()), key=len, reverse=True)
    wanted = Filter(words, query.state, query.task_type, in_ms(query.since), in_ms(query.until), query.shadows)
    at, _, uid = (query.cursor or "").partition(".")
    after, reveal = (int(at), uid) if uid else None, revealing(caller, query.reveal)
    return await asyncio.to_thread(list_page, caller.trail, wanted, after, query.limit, reveal)


@router.get("/inbox", response_model=shapes.Page[shapes.Row])
async def inbox(caller: Reader, query: Annotated[Paging, Query()]) -> dict[str, Any]:
    """The tasks that have a ticket open, the latest first."""
    return await list_tasks(caller, TaskQuery.model_validate(query.model_dump() | {"state": [WAITING_APPROVAL]}))


@router.get("/counts")
async def counts(caller: Reader) -> dict[str, int]:
    """How many tasks are in each state."""
    return await asyncio.to_thread(count_states, caller.trail)


@router.get("/tasks/{task_id:text}", response_model=shapes.Task)
async def show_task(caller: Reader, task_id: str, reveal: Reveal = False) -> dict[str, Any]:
    """A task in the shape of its outcome, whether or not it has ended."""
    try:
        listed, mask = await find(caller, task_id, reveal)
    except QueuedError as queued:
        return queued.view
    view: dict[str, Any] = await asyncio.to_thread(lambda: mask.over(next(caller.trail.views([listed]))))
    return view


@router.get("/tasks/{task_id:text}/detail")
async def show_detail(caller: Reader, task_id: str, reveal: Reveal = False) -> dict[str, Any]:
    """A task with its context, plan, agents, timeline and people's actions."""
    listed, mask = await find(caller, task_id, reveal)
    return await asyncio.to_thread(lambda: Story(caller.trail, listed, mask).whole())


@router.get("/tasks/{task_id:text}/subtasks/{subtask_id:text}")
async def show_subtask(caller: Reader, task_id: str, subtask_id: str, reveal: Reveal = False) -> dict[str, Any]:
    """A subtask's input, calls, result and cost."""
    listed, mask = await find(caller, task_id, reveal)
    return await asyncio.to_thread(lambda: Story(caller.trail, listed, mask).subtask(subtask_id))


@router.get("/tasks/{task_id:text}/history")
async def show_history(caller: Operator, task_id: str, reveal: Reveal = False) -> dict[str, list[Any]]:
    """Every decision about a task, in order."""
    listed, mask = await find(caller, task_id, reveal)
    return await asyncio.to_thread(lambda: {"items": [mask.over(decode(r)) for r in caller.trail.records(listed.uid)]})


@router.get("/tasks/{task_id:text}/events", response_class=StreamingResponse, responses=EVENTS)
async def follow_task(caller: Reader, task_id: str, reveal: Reveal = False) -> StreamingResponse:
    """A `task` event now and after each change, and then `end`. Each holds the whole task, so none can be missed."""
    listed, mask = await find(caller, task_id, reveal)

    async def events() -> AsyncIterator[bytes]:
        task = await asyncio.to_thread(caller.trail.task, listed.uid)
        while True:
            yield await asyncio.to_thread(lambda: event("task", mask.over(view_of(task)), task.seq))
            if task.state in ENDED:
                yield event("end", {"task_id": task_id, "state": task.state})
                return
            await asyncio.sleep(EVENT_PAUSE_SECONDS * (1 + len(task.nodes) / 200))
            await caller.site.changes.until(task_id, lambda now: now.uid != task.uid or now.seq >= task.seq)
            await asyncio.to_thread(caller.trail.task, listed.uid, task)

    return stream(caller, events())
