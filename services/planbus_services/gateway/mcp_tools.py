"""Each task type as an MCP tool. No session is kept, so any replica can answer any request."""

import json
import re
from collections import Counter
from importlib.metadata import version
from typing import Any

import msgspec
from fastapi import HTTPException, Response
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import ValidationError
from starlette.types import Receive, Scope, Send

from planbus.core.codec import encode, short_hash
from planbus.core.pack import Pack
from planbus.shapes import Json
from planbus.trail.database import OUTAGES
from planbus_services.gateway import chat, wording
from planbus_services.gateway.access import Caller
from planbus_services.gateway.errors import STATUSES, explain
from planbus_services.gateway.packs import fields_of
from planbus_services.gateway.submitting import run
from planbus_services.gateway.tasks import show_task

REFUSALS: tuple[type[Exception], ...] = (HTTPException, *OUTAGES, *STATUSES)
WAIT_SECONDS = 50
"""Clients commonly give up after a minute."""
GET_TASK = types.Tool(
    name="get_task",
    description="Shows a task that another of these tools started, and that had not ended when that tool answered.",
    input_schema={"type": "object", "properties": {"task_id": {"type": "string"}}, "required": ["task_id"]},
    annotations=types.ToolAnnotations(read_only_hint=True),
)
CHAT = {
    "message": {"type": "string"},
    "conversation": {"type": "string", "description": "From an earlier answer, to go on from it."},
    "context": {"type": "object", "description": "More fields for the task, such as `user`."},
}
TASK = {
    "goal": {"type": "string", "description": "What is wanted, where the tool's description does not say it all."},
    "task_id": {"type": "string", "description": "Optional. A call with the same ID and arguments runs only once."},
}


class Arguments(msgspec.Struct, forbid_unknown_fields=True):
    context: Json = {}
    goal: str | None = None
    task_id: str | None = None


class Exchange(Response):
    def __init__(self, caller: Caller, packs: dict[str, Pack]) -> None:
        super().__init__()
        self._caller, self._kinds = caller, _by_tool_name(packs)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        server = Server("planbus", version=version("planbus"), on_list_tools=self._list, on_call_tool=self._call)
        manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    async def _list(self, _: Any, __: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[*(_tool(name, *kind) for name, kind in self._kinds.items()), GET_TASK])

    async def _call(self, _: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            text, answer = await self._answer(call.name, call.arguments or {})
        except REFUSALS as error:
            return _failure(explain(error)[1])
        except msgspec.ValidationError as error:
            return _failure(str(error))
        except ValidationError as error:
            return _failure("; ".join(f"{problem['loc'][0]}: {problem['msg']}" for problem in error.errors()))
        content: list[types.ContentBlock] = [types.TextContent(text=part) for part in (text, encode(answer).decode())]
        failed = answer.get("state") in ("FAILED", "TERMINATED", "failed")
        return types.CallToolResult(content=content, structured_content=answer, is_error=failed)

    async def _answer(self, name: str, arguments: Json) -> tuple[str, Json]:
        caller = self._caller
        try:
            json.dumps(arguments, allow_nan=False)  # MCP's parser lets these in, and the bus would make them null
        except ValueError:
            raise HTTPException(422, "NaN and Infinity are not JSON; send a finite number, or null") from None
        if name == GET_TASK.name:
            task = await show_task(caller, str(arguments.get("task_id")))
            return wording.of_task(task), task
        if name not in self._kinds:
            raise HTTPException(404, f"there is no tool {name!r}; the tools are: {', '.join(self._kinds)}")
        pack, task_type = self._kinds[name]
        if pack.is_chat(task_type):
            room, message = await chat.enter(caller, pack.name), chat.Message.model_validate(arguments)
            turn = await chat.send_message(room, message, Response(), WAIT_SECONDS)
            return wording.of_turn(turn), turn
        given = msgspec.structs.asdict(msgspec.convert(arguments, Arguments))
        task = await run(caller, given | {"pack": pack.name, "task_type": task_type}, WAIT_SECONDS)
        return wording.of_task(task), task


def _failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)


def _by_tool_name(packs: dict[str, Pack]) -> dict[str, tuple[Pack, str]]:
    """Models take names of 64 plain characters. One that had to be changed, or is shared, gets a hash."""
    kinds = [(f"{pack.name}_{task_type}", pack, task_type) for pack in packs.values() for task_type in pack.tasks]
    uses, named = Counter([GET_TASK.name, *(name for name, *_ in kinds)]), {}
    for name, pack, task_type in kinds:
        plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:55]
        is_fit = plain == name and uses[name] == 1
        named[name if is_fit else f"{plain}_{short_hash(encode([pack.name, task_type]))[:8]}"] = pack, task_type
    return named


def _tool(name: str, pack: Pack, task_type: str) -> types.Tool:
    kind = pack.tasks[task_type]
    context = {"type": "object", "properties": {field: {} for field in fields_of(pack, kind)}}
    schema = (
        {"properties": CHAT, "required": ["message"]}
        if pack.is_chat(task_type)
        else {"properties": {"context": context} | TASK}
    )
    conclusions = f"It concludes with one of: {', '.join(kind.conclusions)}." if kind.conclusions else ""
    return types.Tool(
        name=name,
        title=f"{pack.name}: {task_type}",
        description=" ".join(filter(None, [pack.description, kind.description or kind.goal, conclusions])),
        input_schema={"type": "object", "additionalProperties": False} | schema,
    )
