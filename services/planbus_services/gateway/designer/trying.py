"""Endpoints that try a draft out, and the one that erases memories."""

from typing import Annotated

from fastapi import Body

from planbus.core.pack import Pack
from planbus.memory import Memories
from planbus.pack.editing import trials
from planbus.pack.editing.outline import Json
from planbus_services.gateway.access import Caller, Editor
from planbus_services.gateway.designer.state import API, studio_of
from planbus_services.gateway.routing import api

Text = Annotated[str, Body()]
Values = Annotated[Json, Body(default_factory=dict)]

router = api("designer", API)


async def _drafted(caller: Caller, pack: str) -> Pack:
    studio = studio_of(caller)
    return await studio.runnable(pack, (await studio.draft(pack)).text)


@router.post("/{pack:text}/run")
async def start_test_run(
    caller: Editor,
    pack: str,
    context: Values,
    answers: Annotated[dict[str, str], Body(default_factory=dict)],
    task_type: Text = "",
    agent: Text = "",
) -> Json:
    """Of a task type, or of one agent alone."""
    drafted = await _drafted(caller, pack)
    if agent:
        return {"task_id": await trials.start_agent(caller.space, drafted, agent, context)}
    return {"task_id": await trials.start_run(caller.space, drafted, task_type, context, answers)}


@router.post("/{pack:text}/call")
async def make_test_call(caller: Editor, pack: str, tool: Text, arguments: Values, context: Values) -> Json:
    return await trials.call_tool(caller.space, caller.trail, await _drafted(caller, pack), tool, arguments, context)


@router.post("/{pack:text}/forget")
async def erase_memories(
    caller: Editor, pack: str, user: Text, ids: Annotated[list[str] | None, Body()] = None
) -> Json:
    return {"erased": await Memories(caller.space.store, caller.site.pack(pack).name, user).erase(ids)}
