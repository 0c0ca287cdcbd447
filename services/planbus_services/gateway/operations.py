"""How the system is doing: backlogs, dependencies, usage and refused records."""

import asyncio
from datetime import datetime
from statistics import median_low
from typing import Annotated, Any

from fastapi import Query
from pydantic import Field

from planbus import redriving
from planbus.backlogs import backlogs
from planbus.clock import now_ms
from planbus.shapes import Json
from planbus.trail.tallies import USUAL_PERIOD_MS
from planbus.worker.health import is_down, name_of, recent
from planbus_services.gateway.access import Approver, Operator
from planbus_services.gateway.routing import SERVERS_SECONDS, Body, api, in_ms, promptly

router = api("operations")


class Redrive(Body):
    ids: list[str] = Field(min_length=1, max_length=1000, description="Of dead letters, or of their tasks.")


@router.get("/backlog")
async def backlog(caller: Operator) -> dict[str, list[Json]]:
    """For each service and agent, the records that it has not finished."""
    async with promptly():
        return {"items": await backlogs(caller.space)}


@router.get("/dependencies")
async def dependencies(caller: Operator) -> dict[str, list[Json]]:
    """Each model and tool, by its last 20 calls in five minutes. `bad` counts the failed and the slow."""
    wanted = [
        (pack, f"{kind}:{name}")
        for pack in caller.site.packs().values()
        for kind, names in (("model", pack.models), ("tool", pack.tools))
        for name in names
    ]
    async with promptly():
        rows = await asyncio.gather(*(caller.space.store.read(f"health:{name_of(*pair)}") for pair in wanted))
    items = [
        {
            "pack": pack.name,
            "dependency": dependency,
            "state": "down" if is_down(calls) else "up" if calls else "idle",
            "calls": len(calls),
            "bad": sum(bad for _, bad, _ in calls),
            "p50_ms": median_low(ms for *_, ms in calls) if calls else None,
        }
        for (pack, dependency), calls in zip(wanted, map(recent, rows), strict=True)
    ]
    return {"items": items}


@router.get("/usage")
async def usage(
    caller: Operator, since: datetime | None = None, until: datetime | None = None
) -> dict[str, list[Json]]:
    """Tokens, cost, latency and failures by task type, agent, model and day. By default, of the last seven days."""
    start, end = in_ms(since), in_ms(until)
    if start is None:
        start = (end or now_ms()) - USUAL_PERIOD_MS
    async with caller.site.keep("counting", asyncio.Lock):  # those who wait must not use up the threads
        return await asyncio.to_thread(caller.site.tallies.usage, start, end)


@router.get("/dead-letters")
async def dead_letters(caller: Operator, limit: Annotated[int, Query(ge=1, le=10_000)] = 200) -> dict[str, Any]:
    """The latest refused records. Their contents cannot be masked, so only `planbus dead-letters` shows those."""
    async with promptly(3 * SERVERS_SECONDS):
        letters = await redriving.letters(caller.space)
    tasks = caller.space.topics.tasks
    items = [
        {"id": x.id, "task_id": x.task_id, "reason": x.reason, "topic": x.topic}
        | {"redrivable": x.topic == tasks and bool(x.task_id) and not x.truncated}
        for x in letters[::-1][:limit]
    ]
    return {"items": items, "total": len(letters)}


@router.post("/dead-letters/redrive")
async def redrive(caller: Approver, body: Redrive) -> dict[str, list[Json]]:
    """Submit refused tasks again. `refused` says why, where one is refused once more."""
    async with promptly(3 * SERVERS_SECONDS):
        chosen, submitted = await redriving.redrive(caller.space, body.ids)
    return {"items": [{"id": x.id, "task_id": x.task_id, "refused": submitted.refused.get(x.id)} for x in chosen]}
