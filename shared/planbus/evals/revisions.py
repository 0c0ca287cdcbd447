"""Revisions that are derived from a pack, to try it out."""

from collections.abc import Collection

from planbus.core.pack import Pack, Rehearsal, TaskType
from planbus.core.plans import SubTask
from planbus.errors import PlanbusError
from planbus.pack.checks import suggest

SINGLE_AGENT_SECONDS = 600


def must_have(name: str, what: str, known: Collection[str]) -> str:
    if name not in known:
        raise PlanbusError(f"the pack has no {what} {name!r}; {suggest(name, known)}")
    return name


def rehearsal_of(pack: Pack, reads: Rehearsal = "live_reads") -> Pack:
    """Its write tools have no address or function left, so no worker could make a write from it."""
    tools = {
        name: tool.model_dump() | {"http": None, "call": None, "mcp": None} if tool.effect == "write" else tool
        for name, tool in pack.tools.items()
    }
    tasks = {name: task_type.model_dump() | {"approval": "never"} for name, task_type in pack.tasks.items()}
    return _derive(pack, rehearsal=reads, tools=tools, tasks=tasks)


def alone_type(agent: str, task_type: str) -> str:
    return f"{agent[:49]}@{task_type[:50]}"


def with_agents_alone(pack: Pack, pairs: Collection[tuple[str, str]]) -> Pack:
    """For each agent and task type, a type in which that agent works with no reviewer and no fallback."""
    tasks = {}
    for agent, name in pairs:
        base = pack.tasks.get(name, TaskType())
        written = next((subtask for subtask in base.playbook or () if subtask.agent_type == agent), None)
        subtask = SubTask(agent.replace("[", "("), agent, pack.agents[agent].description or base.goal)
        if written:
            subtask.subtask_id, subtask.timeout_seconds = written.subtask_id, written.timeout_seconds
            if not written.for_each and "{{" not in written.objective:
                subtask.objective, subtask.expected_output = written.objective, written.expected_output
        tasks[alone_type(agent, name)] = _one_step(base, subtask)
    return _derive(
        pack, tasks=tasks, agents={name: a.model_dump() | {"fallback": None} for name, a in pack.agents.items()}
    )


def with_single_agent(pack: Pack, agent: str, task_types: Collection[str]) -> Pack:
    """These types with no plan: one model agent gets the fields, tools and prompts of all their agents.

    It takes the name of an agent that the pack has, so that agent's topic and running workers serve it.
    """
    host = pack.agents[must_have(agent, "agent", pack.agents)]
    if host.call:
        raise PlanbusError(f"the agent {agent!r} is a function; a single agent with all the tools must be a model")
    types = {name: pack.tasks[name] for name in task_types}
    names = dict.fromkeys(name for t in types.values() for name in (*pack.agents_of(t), t.reviewer) if name)
    team = [pack.agents[name] for name in names]
    single = host.model_dump() | {
        "fields": list(dict.fromkeys(field for member in team for field in member.fields)),
        "tools": list(dict.fromkeys(tool for member in team for tool in member.tools)),
        "prompt": "You do the whole task alone, in each of these roles."
        + "".join(f"\n- {member.prompt or member.description}" for member in team),
        "max_steps": min(sum(member.max_steps for member in team), 1000) or 1,
        "fallback": None,
    }
    tasks = {
        name: _one_step(t, SubTask("all", agent, t.goal or t.description, timeout_seconds=SINGLE_AGENT_SECONDS))
        for name, t in types.items()
    }
    return _derive(pack, agents=pack.agents | {agent: single}, tasks=pack.tasks | tasks)


def _one_step(base: TaskType, subtask: SubTask) -> TaskType:
    kept = ("goal", "conclusions", "approval", "min_confidence", "deadline_seconds", "outage_wait_seconds", "budget")
    return TaskType(playbook=[subtask], **{name: getattr(base, name) for name in kept})


def _derive(pack: Pack, **changes: object) -> Pack:
    """Not `model_copy`, which would carry the cached properties over."""
    return Pack.model_validate(pack.model_dump() | changes)
