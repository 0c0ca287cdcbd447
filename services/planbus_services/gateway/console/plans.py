"""A plan as a person weighs it: its shape, its text, and what it can touch."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from planbus.core.pack import Pack

ICONS = {"function": "code", "expression": "code", "retrieval": "knowledge"}


@dataclass(frozen=True)
class Reach:
    writes: list[str]
    reads: list[str]
    sensitive: list[str]
    fields: list[str]


def reach(pack: Pack, names: Iterable[str]) -> Reach:
    """A fallback counts too: it runs under the same approval."""
    planned = [pack.agents[name] for name in dict.fromkeys(names) if name in pack.agents]
    agents = planned + [pack.agents[agent.fallback] for agent in planned if agent.fallback]
    tools = dict.fromkeys(name for agent in agents for name in agent.callable_tools)
    bases = dict.fromkeys(search.base for agent in agents for search in agent.searches)
    fields = dict.fromkeys(name for agent in agents for name in agent.fields)
    return Reach(
        writes=[name for name in tools if pack.tools[name].effect == "write"],
        reads=[*(name for name in tools if pack.tools[name].effect == "read"), *bases],
        sensitive=[name for name in fields if name in pack.sensitive],
        fields=[name for name in fields if name not in pack.sensitive],
    )


def agent_icons(pack: Pack) -> dict[str, str]:
    return {name: ICONS.get(agent.kind, agent.kind) for name, agent in pack.agents.items()}


def graph_nodes(subtasks: Sequence[Mapping[str, Any]], pack: Pack, states: Mapping[str, str]) -> list[dict[str, Any]]:
    """For <plan-graph>. A fan-out's items stand before it, since it ends when they do."""
    after = {subtask["subtask_id"]: subtask.get("dependencies", []) for subtask in subtasks}
    icons = agent_icons(pack)
    items: dict[str, list[str]] = {}
    for subtask in subtasks:
        if parent := subtask.get("parent"):
            items.setdefault(parent, []).append(subtask["subtask_id"])
            after[subtask["subtask_id"]] = after[parent]
    return [
        {
            "id": (name := subtask["subtask_id"]),
            "after": items.get(name, after[name]),
            "label": subtask["agent_type"],
            "icon": icons.get(subtask["agent_type"]),
            "state": subtask.get("state", ""),
            "hint": states.get(subtask.get("state", ""), ""),
        }
        for subtask in subtasks
    ]


def plan_text(plan: Mapping[str, Any]) -> str:
    """One setting a line, for a diff. Values are JSON, so that a line break in one cannot pass for another setting."""
    lines = [f"{key}: {json.dumps(plan[key], ensure_ascii=False)}" for key in ("goal", "fallback_strategy")]
    for subtask in plan["subtasks"]:
        lines.append(f"{subtask['subtask_id']}:")
        settings = ((key, value) for key, value in subtask.items() if key != "subtask_id")
        lines += (f"  {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in settings)
    return "\n".join(lines)
