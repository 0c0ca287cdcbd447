"""Tools of an MCP server, over Streamable HTTP or a child process's standard streams."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from planbus.core.codec import Unreadable, decode
from planbus.core.pack.tools import Mcp
from planbus.environment import expand, values_of
from planbus.errors import DependencyError, PlanbusError, ToolError
from planbus.telemetry.context import trace_headers
from planbus.tools.importing import Imported

START_SECONDS = 60
MOST_PAGES = 100
KEY_FIELD = "planbus/idempotencyKey"


class Connection:
    """One server, for all the calls of a process. It connects at first use, and again after a loss."""

    def __init__(self, server: Mcp, env: Sequence[str], folder: Path) -> None:
        self._server, self._env, self._folder = server, env, folder
        self._client: asyncio.Future[Client] | None = None
        self._keeper: asyncio.Task[None] | None = None
        self._keepers: set[asyncio.Task[None]] = set()

    async def call(self, name: str, arguments: dict[str, Any], key: str | None) -> Any:
        meta: Any = trace_headers() | ({KEY_FIELD: key} if key else {})
        async with self._session() as client:
            result = await client.call_tool(name, arguments, meta=meta or None)
        texts = [part.text if part.type == "text" else f"({part.type} left out)" for part in result.content]
        if result.is_error:
            raise ToolError("\n".join(texts) or "the server gave no reason")
        if (structured := result.structured_content) is not None:
            # Servers wrap a list or a plain value in this way, since the protocol wanted an object.
            return structured["result"] if type(structured) is dict and list(structured) == ["result"] else structured
        with suppress(*Unreadable):
            if len(texts) == 1:
                return decode(texts[0])
        return "\n".join(texts)

    async def tools(self) -> list[types.Tool]:
        found, cursor = [], None
        async with self._session() as client:
            for _ in range(MOST_PAGES):
                page = await client.list_tools(cursor=cursor)
                found += page.tools
                if not (cursor := page.next_cursor):
                    return found
        raise PlanbusError(f"the server lists more than {MOST_PAGES} pages of tools")

    async def close(self) -> None:
        for keeper in self._keepers:
            keeper.cancel()
        await asyncio.gather(*self._keepers, return_exceptions=True)

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[Client]:
        if self._client is None or self._keeper is None or self._keeper.done() or self._keeper.cancelling():
            self._client = asyncio.get_running_loop().create_future()
            self._keeper = asyncio.create_task(self._keep(self._client))
            self._keepers.add(self._keeper)
            self._keeper.add_done_callback(self._keepers.discard)
        keeper, client = self._keeper, await asyncio.shield(self._client)
        try:
            yield client
        except SessionNotFoundError:
            keeper.cancel()
            raise DependencyError("the server has forgotten the session") from None
        except ConnectionClosedError as error:
            if self._server.command:
                keeper.cancel()
            sent = not isinstance(error.__cause__, httpx2.ConnectError)
            raise DependencyError("the connection broke" if sent else "cannot connect", sent=sent) from None
        except MCPError as error:
            if error.code in (types.INVALID_PARAMS, types.METHOD_NOT_FOUND):
                raise ToolError(error.message) from None
            raise DependencyError(error.message, sent=True) from None
        except (ValueError, RuntimeError) as error:
            raise DependencyError(f"its reply breaks the protocol ({type(error).__name__})", sent=True) from None

    async def _keep(self, ready: asyncio.Future[Client]) -> None:
        """The client must be left by the task that entered it, and no single call lives that long."""
        try:
            async with asyncio.timeout(START_SECONDS) as patience, AsyncExitStack() as stack:
                client = Client(await self._transport(stack), validate_tool_results=False)
                ready.set_result(await stack.enter_async_context(client))
                patience.reschedule(None)
                await asyncio.Event().wait()
        except Exception as error:
            if not ready.done():
                ready.set_exception(self._explain(error))
                ready.exception()  # those who waited for it may have timed out

    async def _transport(self, stack: AsyncExitStack) -> Any:
        server = self._server
        if server.url:
            headers = {name: expand(value) for name, value in server.headers.items()}
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=None, trust_env=False))
            return streamable_http_client(expand(server.url), http_client=http, keep_open_on_network_error=True)
        program, *arguments = map(expand, server.command)
        return StdioServerParameters(command=program, args=arguments, env=values_of(self._env), cwd=self._folder)

    def _explain(self, error: Exception) -> Exception:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, FileNotFoundError | PermissionError) and self._server.command:
            return PlanbusError(f"cannot start the MCP server {self._server.command[0]}: {error.strerror}")
        if isinstance(error, PlanbusError):
            return error
        why = error.message if isinstance(error, MCPError) else type(error).__name__
        return DependencyError(f"cannot connect to the MCP server ({why})")


async def from_mcp(server: Mcp, folder: Path, env: Sequence[str] = ()) -> Imported:
    connection = Connection(server, env, folder)
    try:
        async with asyncio.timeout(START_SECONDS):
            listed = await connection.tools()
    except (DependencyError, ToolError, TimeoutError) as error:
        raise PlanbusError(f"{error or 'the MCP server did not answer'}; check its address and credentials") from None
    finally:
        await connection.close()
    imported = Imported()
    for tool in listed:
        # A server's word is only a hint, so nothing is taken as idempotent, and what it does not mark is a write.
        reads = bool(tool.annotations and tool.annotations.read_only_hint)
        entry = {
            "description": tool.description or tool.title or "",
            "parameters": tool.input_schema,
            "effect": "read" if reads else "write",
            "mcp": server.model_dump(exclude_defaults=True) | {"tool": tool.name},
        }
        imported.add(tool.name, entry | ({"env": list(env)} if env else {}))
    return imported
