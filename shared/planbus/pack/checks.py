"""What can be wrong with a pack whose shape is right. Each problem has its key, and says how to mend it."""

from collections.abc import Iterator
from pathlib import Path

from planbus.core.pack import Pack, TaskType
from planbus.core.rules import check_plan
from planbus.errors import PlanbusError
from planbus.knowledge import checks as knowledge_checks
from planbus.pack import agent_checks
from planbus.pack.code import load_function
from planbus.pack.problems import PASSWORD_IN_URL, PUBLISHED, Key, Problem, known, suggest
from planbus.tools import checks as tool_checks

__all__ = ["Key", "Problem", "code_errors", "errors", "suggest", "warnings"]


def errors(pack: Pack) -> Iterator[Problem]:
    if pack.rehearsal:
        yield ("rehearsal",), "evals and shadows set this for themselves; remove it, or no outcome would be published"
    for name, model in pack.models.items():
        yield from known(("models", name, "fallback"), model.fallback, "models", pack.models)
        if PASSWORD_IN_URL.search(model.base_url or ""):
            yield ("models", name, "base_url"), f"this secret {PUBLISHED}"
    for name in ("planner", "validator", "summarizer"):
        if role := getattr(pack, name):
            yield from known((name, "model"), role.model, "models", pack.models)
    yield from tool_checks.errors(pack)
    yield from knowledge_checks.errors(pack)
    yield from knowledge_checks.matching_errors(("memory",), pack.memory, pack)
    yield from agent_checks.errors(pack)
    for name, hook in pack.webhooks.items():
        yield from known(("webhooks", name, "task_type"), hook.task_type, "tasks", pack.tasks)
    for name, task_type in pack.tasks.items():
        yield from _task_errors(("tasks", name), task_type, pack)


def _task_errors(key: Key, task_type: TaskType, pack: Pack) -> Iterator[Problem]:
    for index, name in enumerate(task_type.agents or ()):
        yield from known((*key, "agents", index), name, "agents", pack.agents)
    yield from known((*key, "reviewer"), task_type.reviewer, "agents", pack.agents)
    for index, name in enumerate(task_type.required_agents):
        yield from known((*key, "required_agents", index), name, "this task type's agents", pack.agents_of(task_type))
    for index, chain in enumerate(task_type.required_order):
        for name in chain:
            yield from known((*key, "required_order", index), name, "agents", pack.agents)
    if task_type.plan:
        yield from (((*key, "playbook"), problem) for problem in check_plan(task_type.plan, pack, task_type))
        if not pack.default_model and ("planner" in task_type.uses or task_type.fallback_strategy == "replan"):
            yield key, "this needs the planner, so declare a model under `models`"
    elif task_type.fallback_strategy != "terminate":
        yield (*key, "fallback_strategy"), "this applies to a playbook; a planner chooses its own"


def code_errors(pack: Pack, folder: Path) -> Iterator[Problem]:
    yield from knowledge_checks.file_errors(pack, folder)
    calls = {("agents", name): agent.call for name, agent in pack.agents.items()}
    calls |= {("tools", name): tool.call for name, tool in pack.tools.items()}
    for key, call in calls.items():
        try:
            if call:
                load_function(folder, call)
        except PlanbusError as error:
            yield (*key, "call"), f"{error}; name a function in the pack's folder as module:function"


def warnings(pack: Pack) -> Iterator[Problem]:
    yield from tool_checks.warnings(pack)
    yield from agent_checks.warnings(pack)
    for name, task_type in pack.tasks.items():
        if task_type.playbook is None and not pack.default_model:
            yield ("tasks", name), "its tasks will fail: give it a `playbook`, or declare a model for the planner"
