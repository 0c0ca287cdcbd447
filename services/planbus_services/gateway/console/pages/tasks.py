"""The list of tasks, and the form for a new one."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response

from planbus.core.pack import Pack
from planbus.core.states import ENDED, FAILED, SUCCEEDED, TERMINATED, WAITING_APPROVAL, State
from planbus.errors import PlanbusError
from planbus.text import read_json_values
from planbus_services.gateway import tasks
from planbus_services.gateway.access import Caller, Reader, Submitter
from planbus_services.gateway.console.rendering import show

GROUPS = {
    "person": [WAITING_APPROVAL],
    "running": [state for state in State if state not in (*ENDED, WAITING_APPROVAL)],
    "succeeded": [SUCCEEDED],
    "failed": [FAILED],
    "terminated": [TERMINATED],
}
HOURS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 30 * 24}
MOST_SAMPLES = 30

router = APIRouter()


class Search(tasks.Paging):
    q: Annotated[str, Query(max_length=200)] = ""
    type: Annotated[str, Query(max_length=200)] = ""
    state: Literal["", "person", "running", "succeeded", "failed", "terminated"] = ""
    period: Literal["", "hour", "day", "week", "month"] = ""


async def count_groups(caller: Caller) -> dict[str, int]:
    counts = await tasks.counts(caller)
    groups = {name: sum(counts.get(state, 0) for state in states) for name, states in GROUPS.items()}
    return groups | {"": sum(counts.values())}


@router.get("/tasks")
async def tasks_page(request: Request, caller: Reader, search: Annotated[Search, Query()]) -> Response:
    since = datetime.now(UTC) - timedelta(hours=HOURS[search.period]) if search.period else None
    query = tasks.TaskQuery(
        q=search.q, state=GROUPS.get(search.state, []), task_type=search.type, since=since, cursor=search.cursor
    )
    found, counts = await asyncio.gather(tasks.list_tasks(caller, query), count_groups(caller))
    types = sorted({name for pack in caller.site.packs().values() for name in pack.tasks} | {search.type} - {""})
    filters = search.model_dump(include={"q", "type", "state", "period"})
    values = {"found": found, "counts": counts, "types": types, "filters": filters, "cursor": search.cursor}
    return await show(request, caller, "tasks", "tasks.html", **values)


@router.get("/submit")
async def submit_page(request: Request, caller: Submitter, pack: str = "", task_type: str = "") -> Response:
    packs = [found for _, found in sorted(caller.site.packs().items()) if found.tasks]
    chosen = next((found for found in packs if found.name == pack), packs[0] if packs else None)
    values: dict[str, Any] = {"packs": packs, "pack": chosen}
    if chosen:
        samples = await asyncio.to_thread(samples_in, caller.site.folders().get(chosen.name))
        suggested = [sample.get("task_type") for sample in samples]
        name = next(name for name in (task_type, *suggested, *chosen.tasks) if name in list(chosen.tasks))
        fitting = [sample for sample in samples if sample.get("task_type") == name][:MOST_SAMPLES]
        values |= {"type_name": name, "samples": fitting, "blank": _blank(chosen, name)}
    return await show(request, caller, "tasks", "submit.html", **values)


def samples_in(folder: Path | None) -> list[dict[str, Any]]:
    """Those that need no model come first. A sample only fills the form in, so a broken file is passed over."""
    samples = []
    for file in (folder / "samples.jsonl", folder / "model_samples.jsonl") if folder else ():
        with suppress(PlanbusError):
            samples += [value for _, value in read_json_values(file) if isinstance(value, dict)]
    return [{"context": {}} | sample for sample in samples]


def _blank(pack: Pack, type_name: str) -> dict[str, str]:
    agents = pack.agents_of(pack.tasks[type_name])
    return {field: "" for name in agents for field in pack.agents[name].fields}
