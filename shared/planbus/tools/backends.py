"""A tool's face for the back end: reaches it, and gives the data that it answered."""

import inspect
from collections.abc import Awaitable, Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from planbus.core.codec import encode
from planbus.core.pack import Tool
from planbus.core.pack.tools import Mcp
from planbus.errors import DependencyError, PlanbusError, ToolError
from planbus.pack.code import load_function
from planbus.tools.replies import UnusableReplyError, as_json, data_in

if TYPE_CHECKING:
    import aiohttp

    from planbus.tools.mcp import Connection

KEY_PARAMETER = "idempotency_key"
Invoke = Callable[..., Awaitable[Any]]


class Backends:
    """The connections and functions of one pack's folder. aiohttp and mcp are slow to import, so they come late."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._session: aiohttp.ClientSession | None = None
        self._servers: dict[bytes, Connection] = {}
        self._functions: dict[str, tuple[Callable[..., Any], inspect.Signature]] = {}

    async def ask(
        self, name: str, tool: Tool, arguments: dict[str, Any], key: str, invoke: Invoke
    ) -> tuple[bytes, bytes]:
        """The whole reply and its data, as JSON. `invoke` runs a Python function."""
        shape = tool.reply
        try:
            body = as_json(shape, await self._send(name, tool, arguments, key, invoke))
            data = data_in(shape, body)
            return body, encode(data) if shape.data else body
        except UnusableReplyError as error:
            if tool.effect == "read":
                raise
            if shape.success and not error.succeeded:
                raise DependencyError(str(error), sent=True) from None
            note = encode({"note": str(error)})  # the write has happened, so this is no refusal
            return note, note

    async def close(self) -> None:
        for connection in self._servers.values():
            await connection.close()
        if self._session:
            await self._session.close()

    async def _send(self, name: str, tool: Tool, arguments: dict[str, Any], key: str, invoke: Invoke) -> Any:
        write_key = key if tool.effect == "write" else None
        if tool.http:
            from planbus.tools.http import call_http, new_session

            self._session = self._session or new_session()
            return await call_http(self._session, tool.http, tool.reply, arguments, write_key)
        if tool.mcp:
            return await self._connection(tool.mcp, tool.env).call(tool.mcp.tool or name, arguments, write_key)
        if tool.call:
            return await self._call(tool.call, arguments, key, invoke)
        raise PlanbusError(f"the tool {name} has no back end; give it `http`, `mcp` or `call`")

    def _connection(self, server: Mcp, env: list[str]) -> "Connection":
        from planbus.tools.mcp import Connection

        place = encode([server.url, server.headers, server.command, env])
        if place not in self._servers:
            if server.command and (server.command, env) not in self._commands:
                raise PlanbusError(
                    "this MCP command is not in the worker's own pack.yaml; deploy the pack's folder, then restart it"
                )
            self._servers[place] = Connection(server, env, self._folder)
        return self._servers[place]

    @cached_property
    def _commands(self) -> list[tuple[list[str], list[str]]]:
        """A command is code, and code never comes over the bus: a revision can only pick one that is here."""
        from planbus.pack.loading import load_pack

        tools = load_pack(self._folder, with_code=False).pack.tools.values()
        return [(tool.mcp.command, tool.env) for tool in tools if tool.mcp]

    async def _call(self, reference: str, arguments: dict[str, Any], key: str, invoke: Invoke) -> Any:
        if reference not in self._functions:
            function = load_function(self._folder, reference)
            self._functions[reference] = function, inspect.signature(function)
        function, signature = self._functions[reference]
        if KEY_PARAMETER in signature.parameters:
            arguments = arguments | {KEY_PARAMETER: key}
        try:
            signature.bind(**arguments)
        except TypeError as error:
            raise ToolError(str(error)) from None
        try:
            return await invoke(function, **arguments)
        except (ToolError, DependencyError, PlanbusError):
            raise
        except Exception as error:
            raise DependencyError(f"{type(error).__name__}: {error}", sent=True) from None
