"""One command's tools: the agent's own, and no others."""

import inspect
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import jsonschema_rs
from msgspec import Raw

from planbus.bus.topics import slug
from planbus.core import limits
from planbus.core.calls import Call, write_hash
from planbus.core.codec import canonical, decode, encode, short_hash
from planbus.core.commands import Execute
from planbus.core.pack import Pack, Tool
from planbus.errors import DependencyError, PlanbusError, ToolError
from planbus.pack.code import load_function
from planbus.tools.functions import invoke
from planbus.tools.rehearsal import rehearse
from planbus.tools.writes import WriteGuard
from planbus.worker.runs import Run

KEY_PARAMETER = "idempotency_key"


def validator_for(tool: Tool) -> Any:
    def offline(uri: str) -> Any:
        raise ValueError(f"a schema cannot refer to {uri}")

    return jsonschema_rs.validator_for(tool.parameters, retriever=offline)


def tool_definitions(pack: Pack, agent: str) -> list[dict[str, Any]]:
    """An agent's tools, as a model is shown them."""
    tools = {slug(name): pack.tools[name] for name in pack.agents[agent].tools}
    return [
        {"type": "function", "function": {"name": name, "description": tool.description, "parameters": tool.parameters}}
        for name, tool in tools.items()
    ]


class Toolbox:
    def __init__(self, run: Run, command: Execute, folder: Path) -> None:
        self._run, self._command, self._folder = run, command, folder
        self._names = run.pack.agents[command.agent].tools
        self._seen: Counter[str] = Counter()
        self._guard = WriteGuard(run, command) if command.writes else None

    @cached_property
    def definitions(self) -> list[dict[str, Any]]:
        return tool_definitions(self._run.pack, self._command.agent)

    def named(self, name: str) -> str:
        """The tool behind the name that a model was given."""
        return next((own for own in self._names if slug(own) == name), name)

    def check(self, name: str, arguments: dict[str, Any]) -> str:
        run = self._run
        if name not in self._names:
            raise ToolError(
                f"agent {self._command.agent} has no tool {name!r}; it has: {', '.join(self._names) or 'none'}"
            )
        encoded = encode(arguments)
        if len(encoded) > limits.RESULT_BYTES or limits.too_deep(arguments, encoded):
            raise ToolError("its arguments are too large, or nest too deep")
        validator = run.host.shared((run.command.revision, "schema", name), lambda: validator_for(run.pack.tools[name]))
        for error in validator.iter_errors(decode(encoded)):
            where = ".".join(map(str, error.instance_path))
            raise ToolError(f"{where or 'its arguments'}: {limits.clip(error.message, 300)}")
        return name

    async def call(self, name: str, arguments: dict[str, Any]) -> Raw:
        """The reply, as JSON. The same call in the same place of a run gets the recorded reply."""
        run, command = self._run, self._command
        given = canonical(arguments)
        what = write_hash(name, given)
        self._seen[what] += 1
        name = run.resolve("tool", name)
        tool = run.pack.tools[name]
        key = short_hash(f"{command.write_scope}\0{command.subtask_id}\0{what}\0{self._seen[what]}".encode())
        call = Call(key, tool.effect, name, "unknown", input=Raw(given), repeatable=tool.idempotent)
        guard = self._guard if tool.effect == "write" else None
        made = await guard.admit(call) if guard else run.recorded.get(key)
        if made is None and run.pack.rehearsal:
            made = rehearse(run, call, self._seen[what])
        if made is None:
            made = call
            try:
                await run.make(call, lambda _: self._send(call, tool, decode(given)))
            except DependencyError:
                if guard and call in run.calls and call.status == "unknown" and not call.repeatable:
                    guard.hand_over(call)
                self._seen[what] -= 1  # should the agent try again by itself, it is the same call, with the same key
                raise
        if made.status == "refused":
            raise ToolError(made.error)
        return made.output

    async def _send(self, call: Call, tool: Tool, arguments: dict[str, Any]) -> None:
        run, is_write = self._run, tool.effect == "write"
        if tool.http:
            from planbus.tools.http import call_http, new_session  # aiohttp is slow to import

            session = run.host.shared("http", new_session, lambda session: session.close())
            reply = await call_http(session, tool.http, arguments, call.key if is_write else None)
        else:
            function = run.host.shared((self._folder, tool.call), lambda: load_function(self._folder, str(tool.call)))
            reply = await self._invoke(function, arguments, call.key)
        try:
            output = encode(reply)
            fits = len(output) <= limits.REPLY_BYTES and not limits.too_deep(decode(output), output)
            problem = "" if fits else f"its reply is larger than {limits.REPLY_BYTES} bytes, or nests too deep"
        except (TypeError, ValueError, RecursionError) as error:
            problem = f"its reply is not JSON: {error}"
        if problem and not is_write:
            raise ToolError(problem)
        # A write has happened whatever its reply looks like, so that is no refusal.
        call.output = Raw(
            encode({"note": problem}) if problem else run.host.scrubber(run.command.revision).json(output)
        )

    async def _invoke(self, function: Callable[..., Any], arguments: dict[str, Any], key: str) -> Any:
        signature = self._run.host.shared((function, "signature"), lambda: inspect.signature(function))
        if KEY_PARAMETER in signature.parameters:
            arguments[KEY_PARAMETER] = key
        try:
            signature.bind(**arguments)
        except TypeError as error:
            raise ToolError(str(error)) from None
        try:
            return await invoke(self._run, function, **arguments)
        except (ToolError, DependencyError, PlanbusError):
            raise
        except Exception as error:
            raise DependencyError(f"{type(error).__name__}: {error}", sent=True) from None
