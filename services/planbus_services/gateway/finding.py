"""Finds a task, also one that a replica has only just taken in."""

import asyncio
from contextlib import suppress

from fastapi import HTTPException

from planbus.audit.masking import Mask
from planbus.core.codec import encode, short_hash
from planbus.core.states import PLANNING
from planbus.core.task import Task
from planbus.desk import RefusedError
from planbus.shapes import Json
from planbus.submissions import Submission
from planbus.trail.reading import Listed, UnknownTaskError, view_of
from planbus_services.gateway.access import Caller
from planbus_services.gateway.site import Site

NOTE_SECONDS, ARRIVAL_SECONDS, ASK_SECONDS = 900, 5, 2


class QueuedError(RefusedError):
    def __init__(self, task_id: str, task_type: str) -> None:
        super().__init__(f"task {task_id!r} is still in the queue; `planbus status` shows the backlog")
        self.view: Json = view_of(Task(task_id, "", task_type, 0, 0, state=PLANNING)) | {"reason": str(self)}


def _key(task_id: str) -> str:
    return f"sent:{short_hash(encode(task_id))}"


def note_sent(site: Site, task: Submission) -> None:
    """Not waited for, so tasks are taken in while Redis is away."""
    site.space.store.write(_key(task.task_id), {"type": task.task_type or ""}, NOTE_SECONDS)


def revealing(caller: Caller, reveal: bool) -> bool:
    if reveal and not caller.may_reveal:
        raise HTTPException(403, "only an auditor or an admin may see the values of sensitive fields")
    return reveal


async def find(caller: Caller, task_id: str, reveal: bool = False) -> tuple[Listed, Mask]:
    def read() -> tuple[Listed, Mask]:
        listed = caller.trail.get(task_id)
        return listed, Mask() if reveal else caller.trail.mask(listed.uid)

    revealing(caller, reveal)
    with suppress(UnknownTaskError):
        return await asyncio.to_thread(read)
    await _arrival(caller.site, task_id)
    return await asyncio.to_thread(read)


async def _arrival(site: Site, task_id: str) -> None:
    note: dict[str, str] = {}
    try:
        note = await asyncio.wait_for(site.space.store.read(_key(task_id)), ASK_SECONDS)
        if note:
            await asyncio.wait_for(site.changes.until(task_id, lambda listed: True), ARRIVAL_SECONDS)
    except TimeoutError:
        if note:
            raise QueuedError(task_id, note["type"]) from None
