"""A test call: one tool, outside any task, with each of its three faces shown."""

import asyncio
import inspect
import time
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from planbus.core.codec import decode
from planbus.core.limits import clip
from planbus.core.pack import Pack, Tool
from planbus.environment import Scrubber
from planbus.errors import DependencyError, PlanbusError, ToolError
from planbus.pack.problems import suggest
from planbus.tools.arguments import Signature
from planbus.tools.backends import Backends
from planbus.tools.cards import card
from planbus.tools.presenting import for_model
from planbus.tools.requests import build_request

Json = dict[str, Any]


async def try_tool(
    pack: Pack,
    folder: Path,
    name: str,
    arguments: Json,
    context: Mapping[str, Any] | None = None,
    *,
    write: bool = False,
) -> Json:
    """It runs in this process, with this process's environment. A write is sent only with `write`."""
    if name not in pack.tools:
        raise PlanbusError(f"the pack has no tool {name!r}; {suggest(name, pack.tools)}")
    tool, scrubber, backends = pack.tools[name], Scrubber(pack), Backends(folder)
    report: Json = {"tool": name, "ok": False, "error": "", "sent": False, "ms": 0, "arguments": arguments}
    report |= {"request": None, "reply": None, "data": None, "for_model": "", "card": None}
    started = time.monotonic()
    try:
        signature = Signature(name, tool)
        given = signature.checked(arguments, context or {}, from_model=False) | signature.bound(context or {})
        report |= {"arguments": given, "request": request_shown(tool, given)}
        if tool.effect == "write" and not write:
            return report | {"ok": True}
        report["sent"] = True
        async with asyncio.timeout(tool.timeout_seconds):
            whole, data = map(scrubber.json, await backends.ask(name, tool, given, uuid.uuid4().hex, _invoke))
        report |= {"ok": True, "reply": decode(whole), "data": decode(data), "for_model": for_model(tool, data)}
        report["card"] = tool.component and card(tool.component, report["data"], name)
    except TimeoutError:
        report["error"] = f"no reply in {tool.timeout_seconds:g} seconds"
    except (ToolError, DependencyError, PlanbusError) as error:
        report["error"] = clip(scrubber.text(str(error)), 2000)
        report["sent"] &= not isinstance(error, PlanbusError)
    finally:
        report["ms"] = round((time.monotonic() - started) * 1000)
        await backends.close()
    return report


def request_shown(tool: Tool, arguments: Json) -> Json | None:
    if not tool.http:
        return None
    request = build_request(tool.http, arguments, with_secrets=False)
    return vars(request) | {"body": request.body and request.body.decode()}


async def _invoke(function: Callable[..., Any], /, **arguments: Any) -> Any:
    result = await asyncio.to_thread(function, **arguments)
    return await result if inspect.isawaitable(result) else result
