"""A sub-agent: runs its own subtasks, as a model, a Python function, a retrieval, a tool call or an expression."""

from planbus.bus.topics import agent_service
from planbus.core.commands import Command, Execute
from planbus.core.expressions import ExpressionError
from planbus.core.facts import Finished, Reply
from planbus.core.pack import Pack
from planbus.errors import PlanbusError
from planbus.models.results import as_listed
from planbus.pack.loading import PackFolder
from planbus.worker.host import Host
from planbus.worker.runs import Run
from planbus.worker.worker import Worker
from planbus_services.agent.declared import run_expression, run_retrieval, run_tool
from planbus_services.agent.function import run_function
from planbus_services.agent.model import run_model
from planbus_services.agent.translating import translate_cards
from planbus_services.agent.work import Work

KINDS = {
    "model": run_model,
    "function": run_function,
    "retrieval": run_retrieval,
    "tool": run_tool,
    "expression": run_expression,
}
"""A person is the sixth kind. The machine asks them itself."""


class SubAgent(Worker):
    def __init__(self, host: Host, source: PackFolder, agent: str) -> None:
        super().__init__(host)
        if agent not in source.pack.agents:
            raise PlanbusError(
                f"the pack {source.pack.name} has no agent {agent!r}; it has: {', '.join(source.pack.agents)}"
            )
        self.name = agent_service(source.pack.name, agent)
        self.capacity = source.pack.agents[agent].concurrency
        self._source, self._agent = source, agent

    def objection(self, command: Command) -> str | None:
        if isinstance(command, Execute) and command.agent == self._agent:
            return None
        return f"this command is not for the agent {self._agent!r}"

    def timeout(self, command: Command, pack: Pack) -> float:
        assert isinstance(command, Execute)
        return command.timeout_seconds

    async def handle(self, run: Run) -> Reply:
        command, pack = run.command, run.pack
        assert isinstance(command, Execute)
        agent = pack.agents.get(self._agent) if pack.name == self._source.pack.name else None
        if agent is None:
            raise PlanbusError(f"this command belongs to the pack {pack.name}")
        if extra := command.data.keys() - agent.fields:
            raise PlanbusError(f"this command holds fields that the agent may not see: {', '.join(sorted(extra))}")
        self.capacity = agent.concurrency
        try:
            result = await KINDS[agent.kind](Work(run, command, agent, self._source.folder))
        except ExpressionError as error:
            raise PlanbusError(str(error)) from None
        result.conclusion = as_listed(result.conclusion, run.task_type.conclusions)
        if pack.translations:
            translate_cards(result.output, command.data.get("message"), pack)
        return run.reply(Finished, result=result)
