"""What the planner, validator and summarizer have in common."""

from collections.abc import Mapping
from typing import Any

from planbus.core.commands import Command
from planbus.core.pack import ModelRole, Pack, TaskType
from planbus.worker.worker import Worker

RULES_SECONDS = 60


class RoleWorker(Worker):
    takes: tuple[type[Command], ...]

    def role(self, pack: Pack) -> ModelRole | None:
        raise NotImplementedError

    def objection(self, command: Command) -> str | None:
        return None if isinstance(command, self.takes) else f"this command is not for the {self.name}"

    def timeout(self, command: Command, pack: Pack) -> float:
        role = self.role(pack)
        return role.timeout_seconds if role else RULES_SECONDS


def agent_list(pack: Pack, task_type: TaskType) -> str:
    agents = {name: pack.agents[name] for name in pack.agents_of(task_type)}
    return "\n".join(
        f"- {name}: {a.description} Fields: {', '.join(a.fields) or 'none'}." for name, a in agents.items()
    )


def given(request: Mapping[str, Any]) -> dict[str, Any]:
    """A request without its empty parts, which would only cost tokens."""
    return {key: value for key, value in request.items() if value}
