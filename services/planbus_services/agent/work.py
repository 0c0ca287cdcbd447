"""One subtask in a worker's hands, and all that its agent may reach. Every kind of agent goes through this."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import structs
from pydantic import ValidationError

from planbus.core.codec import decode
from planbus.core.commands import Execute
from planbus.core.expressions import fill_text
from planbus.core.machine.results import SKIPPED_RESULT
from planbus.core.pack import Agent, Search
from planbus.core.plans import HANDOVER
from planbus.errors import PlanbusError
from planbus.knowledge.hits import Hit
from planbus.tools.toolbox import Toolbox
from planbus.worker.runs import Run

MOST_CARDS = 4


@dataclass(slots=True)
class Work:
    run: Run
    command: Execute
    agent: Agent
    folder: Path
    _toolbox: Toolbox | None = None

    @property
    def scope(self) -> dict[str, Any]:
        """What the agent's templates and expression read. A field that the task left out is null."""
        command = self.command
        skipped = {path[1]: SKIPPED_RESULT for path in self.agent.reads if path[0] == "results" and path[1:]}
        results = {name: structs.asdict(result) for name, result in command.inputs.items()}
        context = dict.fromkeys(self.agent.fields) | command.data
        return {"context": context, "results": skipped | results, "item": command.item}

    @property
    def query(self) -> str:
        """What is being asked, in words."""
        if self.agent.query:
            return fill_text(self.agent.query, self.scope)
        message = self.command.data.get("message")
        return message if isinstance(message, str) else self.command.objective

    @property
    def conclusions(self) -> list[str]:
        """What a model may conclude. With none, anything."""
        agent = self.agent
        return [*agent.conclusions, HANDOVER] if agent.conclusions and agent.knowledge else agent.conclusions

    # Tools

    @property
    def toolbox(self) -> Toolbox:
        self._toolbox = self._toolbox or Toolbox(self.run, self.command, self.folder)
        return self._toolbox

    @property
    def cards(self) -> list[dict[str, Any]]:
        return self._toolbox.cards[-MOST_CARDS:] if self._toolbox else []

    @property
    def uncalled(self) -> list[str]:
        """The required tools that have not answered. A write of an earlier attempt counts: it must not be repeated."""
        made = self.command.writes.made.values() if self.command.writes else ()
        written = {call.name for call in made if call.status == "done"}
        return [name for name in self.agent.required_tools if name not in self.toolbox.called | written]

    async def call_tool(self, name: str, arguments: dict[str, Any]) -> Any:
        return decode(await self.toolbox.call(name, arguments))

    # Knowledge and memory bring numpy, so they are imported by the agents that use them.

    async def search(self, base: str, query: str, settings: dict[str, Any]) -> list[Hit]:
        from planbus.knowledge.lookups import search

        use = next((use for use in self.agent.searches if use.base == base), None)
        if use is None:
            raise PlanbusError(f"agent {self.command.agent} may not search {base!r}; add it to the agent's `knowledge`")
        try:
            use = Search.model_validate(use.model_dump() | settings | {"base": base}) if settings else use
        except ValidationError as error:
            raise PlanbusError(f"search: {error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}") from None
        return await search(self.run, self.folder, use, query)

    async def search_all(self, query: str) -> list[Hit]:
        from planbus.knowledge.lookups import search

        found = [hit for use in self.agent.searches for hit in await search(self.run, self.folder, use, query)]
        return sorted({hit.id: hit for hit in found}.values(), key=lambda hit: -hit.score)

    async def recall(self, query: str) -> list[str]:
        from planbus_services.agent.remembering import recall

        return await recall(self.run, self._user("read"), query)

    async def remember(self, text: str) -> None:
        from planbus_services.agent.remembering import remember

        await remember(self.run, self._user("write"), text)

    def _user(self, access: str) -> str:
        if self.agent.memory not in (access, "write"):
            raise PlanbusError(f"agent {self.command.agent} may not {access} memory; give it `memory: {access}`")
        user = self.command.data.get("user")
        return str(user) if isinstance(user, str | int) else ""
