"""One command's tools: the agent's own, and no others."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Raw

from planbus.core import limits
from planbus.core.calls import Call, write_hash
from planbus.core.codec import canonical, decode, encode, short_hash
from planbus.core.commands import Execute
from planbus.core.pack import Tool
from planbus.errors import DependencyError, ToolError
from planbus.tools.arguments import Signature
from planbus.tools.backends import Backends
from planbus.tools.cards import card
from planbus.tools.definitions import definitions_of
from planbus.tools.functions import invoke
from planbus.tools.presenting import as_output, for_model
from planbus.tools.rehearsal import rehearse
from planbus.tools.writes import WriteGuard
from planbus.worker.runs import Run

Json = dict[str, Any]

CARDS_BYTES = limits.RESULT_BYTES // 2


class Toolbox:
    def __init__(self, run: Run, command: Execute, folder: Path) -> None:
        self._run, self._command, self._folder = run, command, folder
        self._agent = run.pack.agents[command.agent]
        self._names = self._offered = self._agent.callable_tools
        self._seen: Counter[str] = Counter()
        self._guard = WriteGuard(run, command) if command.writes else None
        self._to_draw: list[tuple[str, Raw]] = []
        self.called: set[str] = set()
        """The tools that have answered, in this run."""

    # What a model is shown

    async def recall(self, request: str, always: Sequence[str] = ()) -> None:
        """Narrow `definitions` to the tools that match the request."""
        settings = self._run.pack.tool_recall
        if settings and len(self._names) > settings.top_k:
            from planbus.tools.recall import recall  # numpy is slow to import

            found = await recall(self._run, self._command.agent, request)
            self._offered = [name for name in dict.fromkeys([*found, *always]) if name in self._names]

    @property
    def definitions(self) -> list[Json]:
        known = self._definitions()
        return [known[name] for name in dict.fromkeys(self._offered)]

    def shown(self, name: str) -> str:
        return str(self._definitions()[name]["function"]["name"])

    def named(self, name: str) -> str:
        """The tool behind the name that a model was given."""
        return next((own for own, shown in self._definitions().items() if shown["function"]["name"] == name), name)

    def _definitions(self) -> dict[str, Json]:
        run = self._run
        key = (run.command.revision, "definitions", self._command.agent)
        return run.host.shared(key, lambda: definitions_of(run.pack, self._names))

    # Calls

    def check(self, name: str, arguments: Json) -> str:
        self._checked(name, arguments)
        return name

    def _checked(self, name: str, arguments: Json) -> Json:
        from_model = self._agent.kind == "model"
        if name not in self._names:
            known = ", ".join(map(self.shown, self._offered) if from_model else self._names) or "none"
            raise ToolError(f"agent {self._command.agent} has no tool {name!r}; it has: {limits.clip(known, 1000)}")
        return self._signature(name).checked(arguments, self._command.data, from_model=from_model)

    def _signature(self, name: str) -> Signature:
        run = self._run
        return run.host.shared((run.command.revision, "signature", name), lambda: Signature(name, run.pack.tools[name]))

    async def call(self, name: str, arguments: Json) -> Raw:
        """The reply's data, as JSON. The same call in the same place of a run gets the recorded reply."""
        run, command = self._run, self._command
        own = self._checked(name, arguments)
        given = canonical(own | self._signature(name).bound(command.data))
        what = write_hash(name, given)
        self._seen[what] += 1
        if (reached := run.resolve("tool", name)) != name:
            given = canonical(own | self._signature(reached).bound(command.data))
        tool = run.pack.tools[reached]
        key = short_hash(f"{command.write_scope}\0{command.subtask_id}\0{what}\0{self._seen[what]}".encode())
        call = Call(key, tool.effect, reached, "unknown", input=Raw(given), repeatable=tool.idempotent)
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
        self.called.add(name)
        if run.pack.tools[name].component:
            self._to_draw.append((name, made.output))
        return made.output

    async def _send(self, call: Call, tool: Tool, arguments: Json) -> None:
        run = self._run
        backends = run.host.shared(("backends", self._folder), lambda: Backends(self._folder), Backends.close)
        _, data = await backends.ask(call.name, tool, arguments, call.key, partial(invoke, run))
        call.output = Raw(run.host.scrubber(run.command.revision).json(data))

    # What comes back

    def for_model(self, name: str, data: Raw) -> str:
        return for_model(self._run.pack.tools[name], data)

    def is_final(self, name: str) -> bool:
        """Whether the tool's data is the agent's answer, with no further word from the model."""
        return self._run.pack.tools[name].returns != "model"

    def output(self, name: str, data: Raw) -> Json:
        return as_output(name, self._run.pack.tools[name], data)

    @property
    def cards(self) -> list[Json]:
        """One for each answer of a tool with a component: the latest ones, if not all would fit in a result."""
        cards: list[Json] = []
        size = 0
        for name, data in reversed(self._to_draw):
            component = self._run.pack.tools[name].component
            assert component
            drawn = card(component, decode(data), name)
            if drawn not in cards:
                size += len(encode(drawn))
                if size > CARDS_BYTES:
                    break
                cards.insert(0, drawn)
        return cards
