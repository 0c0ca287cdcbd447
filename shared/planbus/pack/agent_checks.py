"""What can be wrong with a pack's agents, and with the chat, dates and memory that they use."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo, available_timezones

from planbus.core.expressions import ExpressionError
from planbus.core.pack import Agent, Pack
from planbus.core.pack.agents import KIND_KEYS, Kind
from planbus.pack.problems import Key, Problem, known, suggest
from planbus.tools.schemas import validator_for

LONGEST_PROMPT = 800
_REACH = {"tools", "required_tools", "knowledge", "memory"}
_PROMPTING = {"prompt", "user_prompt", "answer", "conclusions", "output", "history", "grounded"}
KEYS_OF: dict[Kind, set[str]] = {
    "model": _REACH | _PROMPTING | {"model", "max_steps", "query"},
    "function": _REACH | {"call"},
    "retrieval": {"retrieve", "query"},
    "tool": {"tool", "arguments"},
    "expression": {"expression"},
    "person": {"person"},
}
"""Beside `description`, `fields`, `concurrency` and `fallback`, which every kind takes."""


def errors(pack: Pack) -> Iterator[Problem]:
    for name, agent in pack.agents.items():
        key = ("agents", name)
        if problems := list(_kind_errors(key, agent)):
            yield from problems
        else:
            yield from _name_errors(key, agent, pack)
            yield from _need_errors(key, agent, pack)
    if pack.chat:
        yield from known(("chat", "task_type"), pack.chat.task_type, "tasks", pack.tasks)
    try:
        ZoneInfo(pack.dates.time_zone)
    except (KeyError, ValueError, OSError):
        zones = sorted(available_timezones())
        yield ("dates", "time_zone"), f"this is no time zone; {suggest(pack.dates.time_zone, zones)}"


def _kind_errors(key: Key, agent: Agent) -> Iterator[Problem]:
    stated = agent.model_dump(exclude_defaults=True)
    if len(kinds := [name for name in ("model", *KIND_KEYS.values()) if name in stated]) > 1:
        yield key, f"give either `{kinds[0]}` or `{kinds[1]}`, not both"
        return
    for name in stated:
        if name not in KEYS_OF[agent.kind] and (fitting := [kind for kind, keys in KEYS_OF.items() if name in keys]):
            yield (*key, name), f"this is for {' and '.join(fitting)} agents, and this one's kind is {agent.kind}"


def _name_errors(key: Key, agent: Agent, pack: Pack) -> Iterator[Problem]:
    yield from known((*key, "model"), agent.model, "models", pack.models)
    yield from known((*key, "fallback"), agent.fallback, "agents", pack.agents)
    yield from known((*key, "tool"), agent.tool, "tools", pack.tools)
    for index, tool in enumerate(agent.tools):
        yield from known((*key, "tools", index), tool, "tools", pack.tools)
    for index, tool in enumerate(agent.required_tools):
        yield from known((*key, "required_tools", index), tool, "this agent's tools", agent.tools)


def _need_errors(key: Key, agent: Agent, pack: Pack) -> Iterator[Problem]:
    if agent.kind == "model" and not agent.model and not pack.default_model:
        yield key, "give a `call`, or declare a model under `models`"
    if agent.retrieve == []:
        yield (*key, "retrieve"), "name a base, as in [{base: NAME}]"
    for setting, field in (("memory", "user"), ("history", "history")):
        if getattr(agent, setting) and field not in agent.fields:
            yield (*key, setting), f"this reads the context's {field!r}; add it to the agent's `fields`"
    if agent.memory == "write" and "remember" in agent.tools:
        yield (*key, "tools"), "`memory: write` gives it a tool named 'remember'; rename the pack's own"
    for setting in ("conclusions", "output") if agent.answer == "text" else ():
        if getattr(agent, setting):
            yield (*key, setting), f"an agent with `answer: text` has no `{setting}` of its own; remove one of the two"
    if agent.output:
        try:
            validator_for(agent.output)
        except ValueError as error:
            yield (*key, "output"), f"this is not a JSON Schema: {str(error).splitlines()[0]}"
    try:
        for path in agent.reads:
            if path[0] == "context" and path[1:] and path[1] not in agent.fields:
                yield (*key, "fields"), f"it refers to context.{path[1]}; add {path[1]!r} here"
    except ExpressionError as error:
        yield (*key, "expression") if agent.kind == "expression" else key, str(error)


def warnings(pack: Pack) -> Iterator[Problem]:
    for name, agent in pack.agents.items():
        if (length := len(agent.prompt)) > LONGEST_PROMPT:
            yield (
                ("agents", name, "prompt"),
                f"this prompt has {length} characters; past {LONGEST_PROMPT}, split the agent into narrower ones",
            )
    task_type = pack.tasks.get(pack.chat.task_type) if pack.chat else None
    if task_type and task_type.approval == "on_write" and pack.writers.intersection(pack.agents_of(task_type)):
        yield (
            ("chat", "task_type"),
            "each turn will wait for an approver; with `approval: each_write`, the visitor confirms each write",
        )
