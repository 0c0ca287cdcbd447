"""A worker holds only its own agent's secrets, so a draft's agent that needs others is tried under another name."""

from planbus.core.codec import encode, short_hash
from planbus.core.pack import Pack
from planbus.environment import credentials


def _secrets(pack: Pack | None, agent: str) -> set[str]:
    tools = [pack.tools[name] for name in pack.tools_of(pack.agents[agent])] if pack and agent in pack.agents else []
    return set[str]().union(*map(credentials, tools))


def with_stand_ins(draft: Pack, live: Pack | None) -> Pack:
    """Under its own name, the worker that is running already would take the test, and fail it."""
    renamed = {
        name: f"{name[:90]}-{short_hash(encode(sorted(needed)))[:6]}"
        for name in draft.agents
        if (needed := _secrets(draft, name)) - _secrets(live, name)
    }

    def each(names: list[str]) -> list[str]:
        return [renamed.get(name, name) for name in names]

    document = draft.model_dump()
    document["agents"] = {
        renamed.get(name, name): agent | {"fallback": renamed.get(agent["fallback"], agent["fallback"])}
        for name, agent in document["agents"].items()
    }
    for task_type in document["tasks"].values():
        task_type["agents"] = task_type["agents"] and each(task_type["agents"])
        task_type["reviewer"] = renamed.get(task_type["reviewer"], task_type["reviewer"])
        task_type["required_agents"] = each(task_type["required_agents"])
        task_type["required_order"] = list(map(each, task_type["required_order"]))
        for subtask in task_type["playbook"] or ():
            subtask["agent_type"] = renamed.get(subtask["agent_type"], subtask["agent_type"])
    return Pack.model_validate(document)
