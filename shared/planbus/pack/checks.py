"""What can be wrong with a pack whose shape is right. Each problem has its key, and says how to mend it."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path

from planbus.core.pack import Agent, Pack, TaskType, Tool
from planbus.core.rules import check_plan
from planbus.environment import SECRET_NAME, VARIABLE
from planbus.errors import PlanbusError
from planbus.pack.code import load_function

Key = tuple[str | int, ...]
Problem = tuple[Key, str]

LONGEST_PROMPT = 800
_PASSWORD_IN_URL = re.compile(r"://[^/@]*:(?!\$\{)[^/@]+@|[?&][\w-]*(?:key|token|secret)=(?![${])", re.IGNORECASE)
_PUBLISHED = "would be published with the pack; write ${NAME}, and set NAME in the worker's environment"


def suggest(name: object, known: Collection[str]) -> str:
    if close := get_close_matches(str(name), list(known), 1):
        return f"did you mean {close[0]!r}?"
    return f"choose from: {', '.join(list(known)[:30])}" if known else "declare it first"


def _known(key: Key, name: str | None, section: str, known: Collection[str]) -> Iterator[Problem]:
    if name is not None and name not in known:
        yield key, f"{name!r} is not in {section}; {suggest(name, known)}"


def errors(pack: Pack) -> Iterator[Problem]:
    if pack.rehearsal:
        yield ("rehearsal",), "evals and shadows set this for themselves; remove it, or no outcome would be published"
    for name, model in pack.models.items():
        yield from _known(("models", name, "fallback"), model.fallback, "models", pack.models)
        if _PASSWORD_IN_URL.search(model.base_url or ""):
            yield ("models", name, "base_url"), f"this secret {_PUBLISHED}"
    for name in ("planner", "validator", "summarizer"):
        if role := getattr(pack, name):
            yield from _known((name, "model"), role.model, "models", pack.models)
    for name, tool in pack.tools.items():
        yield from _tool_errors(("tools", name), tool, pack)
    for name, agent in pack.agents.items():
        yield from _agent_errors(("agents", name), agent, pack)
    for name, task_type in pack.tasks.items():
        yield from _task_errors(("tasks", name), task_type, pack)


def _tool_errors(key: Key, tool: Tool, pack: Pack) -> Iterator[Problem]:
    from planbus.tools.toolbox import validator_for

    if (tool.http is None) == (tool.call is None):
        yield key, "give either `http` or `call`"
    try:
        validator_for(tool)
    except ValueError as error:
        yield (*key, "parameters"), f"this is not a JSON Schema: {str(error).splitlines()[0]}"
    yield from _known((*key, "fallback"), tool.fallback, "tools", pack.tools)
    if tool.fallback in pack.tools and "write" in (tool.effect, pack.tools[tool.fallback].effect):
        yield (*key, "fallback"), "only a read tool can have a fallback, or be one; a write could happen in both"
    if tool.http:
        url = VARIABLE.sub("$", tool.http.url)
        if not re.match(r"(?:https?://[^/?{]+|\$[^/?{]*)(?:$|[/?])", url):
            yield (*key, "http", "url"), "start with http://, https:// or ${NAME}, and put no {argument} in the host"
        if _PASSWORD_IN_URL.search(tool.http.url):
            yield (*key, "http", "url"), f"this secret {_PUBLISHED}"
        for name, value in tool.http.headers.items():
            if SECRET_NAME.search(name) and not VARIABLE.search(value):
                yield (*key, "http", "headers", name), f"this secret {_PUBLISHED}"


def _agent_errors(key: Key, agent: Agent, pack: Pack) -> Iterator[Problem]:
    if agent.call and agent.model:
        yield key, "give either `model` or `call`, not both"
    if not agent.call and not agent.model and not pack.models:
        yield key, "give a `call`, or declare a model under `models`"
    yield from _known((*key, "model"), agent.model, "models", pack.models)
    yield from _known((*key, "fallback"), agent.fallback, "agents", pack.agents)
    for index, tool in enumerate(agent.tools):
        yield from _known((*key, "tools", index), tool, "tools", pack.tools)


def _task_errors(key: Key, task_type: TaskType, pack: Pack) -> Iterator[Problem]:
    for index, name in enumerate(task_type.agents or ()):
        yield from _known((*key, "agents", index), name, "agents", pack.agents)
    yield from _known((*key, "reviewer"), task_type.reviewer, "agents", pack.agents)
    for index, name in enumerate(task_type.required_agents):
        yield from _known((*key, "required_agents", index), name, "this task type's agents", pack.agents_of(task_type))
    for index, chain in enumerate(task_type.required_order):
        for name in chain:
            yield from _known((*key, "required_order", index), name, "agents", pack.agents)
    if task_type.plan:
        yield from (((*key, "playbook"), problem) for problem in check_plan(task_type.plan, pack, task_type))
        if not pack.models and ("planner" in task_type.uses or task_type.fallback_strategy == "replan"):
            yield key, "this needs the planner, so declare a model under `models`"
    elif task_type.fallback_strategy != "terminate":
        yield (*key, "fallback_strategy"), "this applies to a playbook; a planner chooses its own"


def code_errors(pack: Pack, folder: Path) -> Iterator[Problem]:
    calls = {("agents", name): agent.call for name, agent in pack.agents.items()}
    calls |= {("tools", name): tool.call for name, tool in pack.tools.items()}
    for key, call in calls.items():
        try:
            if call:
                load_function(folder, call)
        except PlanbusError as error:
            yield (*key, "call"), f"{error}; name a function in the pack's folder as module:function"


def warnings(pack: Pack) -> Iterator[Problem]:
    for name, agent in pack.agents.items():
        if (length := len(agent.prompt)) > LONGEST_PROMPT:
            yield (
                ("agents", name, "prompt"),
                f"this prompt has {length} characters; past {LONGEST_PROMPT}, split the agent into narrower ones",
            )
    for name, task_type in pack.tasks.items():
        if task_type.playbook is None and not pack.models:
            yield ("tasks", name), "its tasks will fail: give it a `playbook`, or declare a model for the planner"
