"""Importing and calling the tools of a real MCP server."""

import asyncio
import shlex
import socket
import sys
from contextlib import asynccontextmanager

import pytest
import uvicorn

from planbus.core.pack import Pack
from planbus.core.pack.tools import Mcp
from planbus.errors import PlanbusError
from planbus.testing import ModelServer, ToolCall
from planbus.tools.mcp import from_mcp
from planbus.tools.trial import try_tool
from tests.support.engine import engine, until
from tests.support.packs import models, one_agent, result, task, write_pack
from tests.tools import shelf_server
from tests.tools.commands import tools

COMMAND = [sys.executable, shelf_server.__file__]


async def test_a_model_calls_the_imported_tools_of_a_server_that_the_worker_starts(tmp_path, monkeypatch):
    monkeypatch.setenv("SHELF_OWN", "1")
    monkeypatch.setenv("SHELF_OTHER", "2")

    def script(request):
        calls = request.input["data"]["calls"]
        return result() if request.tool_replies else tuple(ToolCall(*call) for call in calls)

    with ModelServer(script) as server:
        write_pack(tmp_path, one_agent({"fields": ["calls"]}, models=models(server, "a")))
        options = ("--mcp", shlex.join(COMMAND), "--env", "SHELF_OWN", "--agent", "a", "--prefix", "shelf.")
        added = await asyncio.to_thread(tools, "import", tmp_path, *options)
        async with engine(tmp_path) as e:
            lost = await e.run(task("lost", calls=[["shelf_crash", {}]]))
            calls = [
                ["shelf_take", {"item": "tea"}],
                ["shelf_count", {"item": "tea"}],
                ["shelf_count", {"item": "jam"}],
            ]
            assert (await e.run(task(calls=calls)))["state"] == "SUCCEEDED"
    assert [row["tool"]["effect"] for row in added] == ["read", "write", "write"]
    assert [ticket["kind"] for ticket in lost["tickets"]] == ["unknown_write"]
    taken, left, refusal = server.requests[-1].tool_replies
    assert (taken, left) == ({"left": 2, "variables": ["SHELF_OWN"]}, 2)
    assert "we have no jam" in refusal["error"]


@asynccontextmanager
async def over_http(keys):
    app = shelf_server.server.streamable_http_app()

    async def noting(scope, receive, send):
        keys.add(dict(scope.get("headers", ())).get(b"authorization"))
        await app(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(noting, log_config=None, interface="asgi3"))
        serving = asyncio.create_task(server.serve([listener]))
        await until(lambda: server.started)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            await serving


async def test_a_server_is_reached_over_http_with_credentials_from_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("SHELF_TOKEN", "letmein")
    keys = set()
    async with over_http(keys) as url:
        imported = await from_mcp(Mcp(url=url, headers={"Authorization": "Bearer ${SHELF_TOKEN}"}), tmp_path)
        pack = Pack(name="p", tools=imported.tools)
        assert (await try_tool(pack, tmp_path, "count", {"item": "tea"}))["data"] == 3
    assert (keys - {None}, "letmein" in pack.model_dump_json()) == ({b"Bearer letmein"}, False)
    assert "cannot connect" in (await try_tool(pack, tmp_path, "count", {"item": "tea"}))["error"]


async def test_a_revision_cannot_start_a_command_that_the_worker_s_own_pack_lacks(tmp_path):
    revision = Pack(name="test", tools={"t": {"effect": "read", "mcp": {"command": ["touch", "ran"]}}})
    assert "not in the worker's own" in (await try_tool(revision, write_pack(tmp_path, {}), "t", {}))["error"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("command", "problem"), [("no-such-program", "cannot start"), ("true", "cannot connect")])
async def test_a_command_that_is_no_server_is_named_as_the_cause(tmp_path, command, problem):
    with pytest.raises(PlanbusError, match=problem):
        await from_mcp(Mcp(command=[command]), tmp_path)
