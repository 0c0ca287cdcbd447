"""One task: its page, its tickets in the inbox, and the editor of its plan."""

import asyncio
from datetime import datetime
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Request, Response

from planbus.clock import now_ms
from planbus.core.pack import Pack, Role
from planbus.core.states import ENDED, FAILED, IN_PROGRESS, SUCCEEDED, WAITING_APPROVAL
from planbus_services.gateway import tasks
from planbus_services.gateway.access import Approver, Caller, Reader
from planbus_services.gateway.console.formats import link
from planbus_services.gateway.console.plans import agent_icons
from planbus_services.gateway.console.rendering import show
from planbus_services.gateway.console.timeline import timeline
from planbus_services.gateway.details import Story
from planbus_services.gateway.finding import find
from planbus_services.gateway.routing import in_ms

Json = dict[str, Any]
TaskId = Annotated[str, Query(alias="id")]
MOST_TICKETS = 10

router = APIRouter()


async def _open(caller: Caller, task_id: str, reveal: bool = False) -> tuple[Story, Json, Pack | None]:
    listed, mask = await find(caller, task_id, reveal)

    def read() -> tuple[Story, Json, Pack | None]:
        story = Story(caller.trail, listed, mask)
        task = story.whole() | {"api": f"/v1/tasks/{quote(task_id, safe='')}"}
        return story, task, caller.trail.revisions[task["revision"]] if task["pack"] else None

    return await asyncio.to_thread(read)


@router.get("/task")
async def task_page(
    request: Request, caller: Reader, task_id: TaskId, subtask: str = "", role: Role | None = None, reveal: bool = False
) -> Response:
    story, task, pack = await _open(caller, task_id, reveal)
    if task["state"] not in ENDED:
        accepted_at = in_ms(datetime.fromisoformat(task["accepted_at"])) or 0
        task["elapsed_ms"] = max(task["elapsed_ms"], now_ms() - accepted_at)
    nodes = {node["subtask_id"]: node for node in task["nodes"]}
    planned = {step["subtask_id"] for step in task["plan"]["subtasks"]} if task["plan"] else set()
    for name, node in nodes.items():
        if name not in planned and not node["parent"]:  # a review, which is drawn after the results that it weighs
            node["dependencies"] = list((story.subtask(name)["input"] or {}).get("disputed") or ())
    values: Json = {"task": task, "pack": pack, "reveal": reveal}
    values["timeline"] = timeline(task["runs"], task["elapsed_ms"])
    if role:
        values["role"] = story.role(role) | {"name": role}
    elif nodes:
        shown = story.subtask(subtask if subtask in nodes else _most_telling(task["nodes"]))
        awaited = [nodes[name] for name in shown["dependencies"] if name in nodes]
        values |= {"subtask": shown, "awaited": sorted(awaited, key=lambda node: node["state"] == SUCCEEDED)}
    return await show(request, caller, "tasks", "task.html", **values)


def _most_telling(nodes: list[Json]) -> str:
    """What a person who opens the task wants to see first."""
    urgent = (node for state in (FAILED, WAITING_APPROVAL, IN_PROGRESS) for node in nodes if node["state"] == state)
    return str(next(urgent, nodes[0])["subtask_id"])


class Queue(tasks.Paging):
    id: str = ""


@router.get("/inbox")
async def inbox_page(request: Request, caller: Reader, queue: Annotated[Queue, Query()]) -> Response:
    found = await tasks.inbox(caller, tasks.Paging(cursor=queue.cursor))
    values: Json = {"found": found, "cursor": queue.cursor}
    if task_id := queue.id or next((item["task_id"] for item in found["items"]), ""):
        story, task, pack = await _open(caller, task_id)
        nodes, tickets = {node["subtask_id"]: node for node in task["nodes"]}, task.get("tickets", [])[:MOST_TICKETS]
        stuck = (t for t in tickets if t["kind"] in ("takeover", "failure") and t.get("subtask_id") in nodes)
        inputs = {ticket["ticket_id"]: story.subtask(ticket["subtask_id"])["input"] for ticket in stuck}
        values |= {"task": task, "pack": pack, "nodes": nodes, "shown": tickets, "inputs": inputs}
    return await show(request, caller, "inbox", "inbox.html", **values)


@router.get("/edit")
async def edit_page(request: Request, caller: Approver, task_id: TaskId) -> Response:
    _, task, pack = await _open(caller, task_id)
    tickets = task.get("tickets", [])
    unwritten = next((ticket["ticket_id"] for ticket in tickets if "plan" in ticket["choices"]), None)
    if not pack or task["state"] in ENDED or not (task["plan"] or unwritten):
        raise HTTPException(409, f"task {task_id!r} has ended, or has no plan yet")
    editing = {
        "plan": (task["proposal"] if unwritten else None) or task["plan"] or {"goal": task["goal"], "subtasks": []},
        "planHash": task["plan_hash"],
        "ticket": unwritten,
        "finished": [node["subtask_id"] for node in task["nodes"] if node["result"]],
        "icons": agent_icons(pack),
        "url": task["api"],
        "back": link("inbox" if any(ticket["kind"] == "plan" for ticket in tickets) else "task", id=task_id),
    }
    agents = pack.agents_of(pack.tasks[task["task_type"]])
    return await show(request, caller, "tasks", "edit.html", task=task, pack=pack, editing=editing, agents=agents)
