"""An answer as Markdown, for callers that can show only text, and a write's arguments as people read them."""

from typing import Any

from planbus.core.pack import Tool
from planbus.core.states import ENDED, SUCCEEDED
from planbus.shapes import Json

TABLE_ROWS = 50


def of_turn(turn: Json) -> str:
    """It starts with the turn's own text, so what has been streamed stands."""
    parts = [turn["text"], *map(_table, turn["cards"])]
    if confirm := turn["confirm"]:
        parts.append(f"{confirm['tool']} needs a person's approval first. It waits as task {turn['task_id']}.")
    if turn["state"] == "working":
        parts.append(f"This is still running, as task {turn['task_id']}.")
    sources = (citation.get("heading") or citation.get("document") for citation in turn["citations"])
    parts.append("\n".join(f"[{number}] {source}" for number, source in enumerate(sources, 1)))
    return "\n\n".join(filter(None, parts))


def of_task(task: Json) -> str:
    if task.get("state") not in ENDED:
        return f"Task {task['task_id']} has not ended: {task.get('reason') or 'it is still running'}."
    if task["state"] != SUCCEEDED:
        return f"Task {task['task_id']} ended as {task['state']}: {task['reason']}"
    if isinstance(text := task["output"].get("text"), str) and text:
        return text
    evidence = "\n".join(f"- {line}" for line in task["evidence"])
    return "\n\n".join(filter(None, [task["conclusion"], task["reason"], evidence]))


def labels_of(tool: Tool, arguments: Json) -> dict[str, str]:
    """Each argument's title, in the schema's order. Those that the schema lacks come last."""
    known = tool.parameters.get("properties") or {}

    def label(name: str) -> str:
        title = known[name].get("title") if isinstance(known.get(name), dict) else None
        return title if isinstance(title, str) and title else name[:1].upper() + name[1:].replace("_", " ")

    return {name: label(name) for name in [*known, *arguments] if name in arguments}


def _table(card: Json) -> str:
    try:
        options, rows = card["options"], card["data"][:TABLE_ROWS]
        labels = {options["x"]: options["x"]} if options.get("x") else {}
        labels |= {field["key"]: field["label"] for field in options["fields"]}
        lines = [[*labels.values()], ["---"] * len(labels), *([row.get(key) for key in labels] for row in rows)]
        more = f"\n\n{len(rows)} / {options['total']}" if options.get("total", 0) > len(rows) else ""
    except (KeyError, TypeError, AttributeError):  # a function agent may return any card
        return ""
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines) + more


def _cell(value: Any) -> str:
    return "" if value is None else " ".join(str(value).replace("\\", "\\\\").replace("|", "\\|").split())
