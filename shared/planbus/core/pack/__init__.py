"""The declarative part of a pack: what `pack.yaml` holds, and what a revision publishes."""

from functools import cached_property
from typing import Literal

from pydantic import Field

from planbus.core.pack.agents import Agent, Person
from planbus.core.pack.assistant import ChatSettings, Dates, MemorySettings
from planbus.core.pack.knowledge import KnowledgeBase, Search
from planbus.core.pack.models import Model, ModelRole, Price
from planbus.core.pack.sections import Dependency, Name, Section
from planbus.core.pack.tasks import Budget, Role, TaskType, read_subtask
from planbus.core.pack.tools import Http, Tool, ToolRecall, Tools
from planbus.core.pack.webhooks import Webhook

__all__ = [
    "Agent",
    "Budget",
    "ChatSettings",
    "Dates",
    "Dependency",
    "Http",
    "KnowledgeBase",
    "MemorySettings",
    "Model",
    "ModelRole",
    "Pack",
    "Person",
    "Price",
    "Rehearsal",
    "Role",
    "Search",
    "TaskType",
    "Tool",
    "ToolRecall",
    "read_subtask",
]

Rehearsal = Literal["live_reads", "recorded_reads"]


class Pack(Section):
    name: Name
    description: str = ""
    models: dict[Name, Model] = {}
    planner: ModelRole | None = None
    validator: ModelRole | None = None
    summarizer: ModelRole | None = None
    agents: dict[Name, Agent] = {}
    tools: Tools = {}
    tool_recall: ToolRecall | None = None
    knowledge: dict[Name, KnowledgeBase] = {}
    tasks: dict[Name, TaskType] = {}
    webhooks: dict[Name, Webhook] = {}
    chat: ChatSettings | None = None
    dates: Dates = Dates()
    memory: MemorySettings = MemorySettings()
    translations: dict[Literal["en", "zh"], dict[str, str]] = {}
    """For a visitor's language, the pack's own texts in it."""
    rehearsal: Rehearsal | None = Field(default=None, exclude_if=lambda value: value is None)
    """Set in a revision derived for an eval or a shadow: it makes no write, asks nobody and publishes no outcome."""
    sensitive: list[Name] = []
    """Context fields whose values are masked wherever a task is shown to people."""

    @cached_property
    def default_model(self) -> str | None:
        """The first that is no embedder or reranker."""
        searches = [*self.knowledge.values(), self.tool_recall, self.memory]
        encoders = {e.model for matching in searches if matching for e in (matching.embedder, matching.reranker) if e}
        return next((name for name in self.models if name not in encoders), None)

    @cached_property
    def planner_role(self) -> ModelRole | None:
        return self.planner or (ModelRole(model=self.default_model) if self.default_model else None)

    @cached_property
    def writers(self) -> frozenset[str]:
        """The agents that can reach a write tool, themselves or through their fallback."""
        writes = {name for name, tool in self.tools.items() if tool.effect == "write"}
        direct = {name for name, agent in self.agents.items() if writes.intersection(agent.callable_tools)}
        return frozenset(direct | {name for name, agent in self.agents.items() if agent.fallback in direct})

    @cached_property
    def workers(self) -> list[str]:
        """The agents that need a process. A person needs none."""
        return [name for name, agent in self.agents.items() if not agent.person]

    @cached_property
    def pinned_fields(self) -> dict[str, frozenset[str]]:
        """For each agent, the fields that say whom it acts for. They come from the context, and no plan sets them."""
        return {
            name: frozenset({"user"} if agent.memory else ()).union(
                *(self.tools[tool].bound_fields for tool in self.tools_of(agent))
            )
            for name, agent in self.agents.items()
        }

    def tools_of(self, agent: Agent) -> list[str]:
        """Its own, and those that they fall back on."""
        names = [name for name in agent.callable_tools if name in self.tools]
        for name in names:
            if (fallback := self.tools[name].fallback) in self.tools and fallback not in names:
                names.append(str(fallback))
        return names

    def is_chat(self, task_type: str) -> bool:
        return self.chat is not None and self.chat.task_type == task_type

    def agents_of(self, task_type: TaskType) -> list[str]:
        """The agents that a plan of this type may use."""
        if task_type.agents is not None:
            return task_type.agents
        if task_type.playbook is not None:
            return list(dict.fromkeys(subtask.agent_type for subtask in task_type.playbook))
        return list(self.agents)

    def dependency(self, name: str) -> Dependency:
        """The entry behind a name such as `tool:track_parcel` or `model:small`."""
        kind, _, key = name.partition(":")
        return self.tools[key] if kind == "tool" else self.models[key]
