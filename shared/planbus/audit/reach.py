"""The rules on calls: what each agent or role may call, and what it must have called before it answers."""

from collections.abc import Iterator

from planbus.core import facts
from planbus.core.calls import Call
from planbus.core.history import Issued
from planbus.core.pack import Agent, Pack, TaskType
from planbus.core.plans import HANDOVER

ROLE = Agent()
"""The planner, validator and summarizer reach nothing but their model."""


class Reach:
    def __init__(self, seed: facts.Seed | None) -> None:
        self.out: dict[str, Issued] = {}
        """The commands that await an answer, by ID."""
        made = [(name, call) for name, writes in seed.writes.items() for call in writes.made.values()] if seed else []
        self.allowed_writes = {call.key for _, call in made}
        self._called = {(subtask_id, call.name) for subtask_id, call in made}

    def check(self, fact: facts.Reply, pack: Pack, task_type: TaskType) -> Iterator[str]:
        command_id = f"{fact.run}.{fact.turn}"
        command = self.out.get(command_id) if isinstance(fact, facts.Progressed) else self.out.pop(command_id, None)
        if command is None:
            yield f"it answers the command {command_id}, which is not out"
            return
        who = command.to
        agent = pack.agents.get(who.removeprefix("agent."), ROLE) if who.startswith("agent.") else ROLE
        for call in fact.calls:
            if call.kind == "lookup":
                if not _may_look_up(agent, call):
                    yield f"{who} made a lookup in {call.name!r} that its entry does not allow"
            elif call.kind != "model":
                yield from self._check_tool(who, call, agent, pack, task_type)
                if call.status in ("done", "unknown"):  # a person may rule that an unknown write took effect
                    self._called.add((command.subtask_id, call.name))
        if isinstance(fact, facts.Finished) and fact.result.conclusion != HANDOVER:
            for name in agent.required_tools:
                if not any((command.subtask_id, tool) in self._called for tool in pack.tools_of(Agent(tools=[name]))):
                    yield f"{who} answered with no call to its required tool {name!r}"

    def _check_tool(self, who: str, call: Call, agent: Agent, pack: Pack, task_type: TaskType) -> Iterator[str]:
        unapproved = task_type.approval == "each_write" and call.key not in self.allowed_writes
        if call.name not in pack.tools_of(agent):
            yield f"{who} called the tool {call.name!r}, which is outside its list"
        elif pack.tools[call.name].effect == "write" and unapproved:
            yield f"{who} made the write {call.name!r} before a person had approved it"


def _may_look_up(agent: Agent, call: Call) -> bool:
    if call.name == "memory":
        return agent.memory == "write" or (agent.memory == "read" and not bytes(call.input).startswith(b'{"remember"'))
    return bool(agent.tools) if call.name == "tools" else call.name in {f"knowledge:{s.base}" for s in agent.searches}
