"""What a page is told beside the draft, so that its forms can offer sensible values."""

from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from planbus.core.pack import Agent, ChatSettings, Dates, KnowledgeBase, MemorySettings, Model, Price, Search, TaskType
from planbus.core.pack.tools import Component, Http, Tool, ToolRecall
from planbus.core.plans import SubTask
from planbus_services.gateway.console.pages.tasks import samples_in

MOST_SAMPLES = 30
SECTIONS = (
    Agent, ChatSettings, Component, Dates, Http, KnowledgeBase, MemorySettings, Model, Price, Search, TaskType, Tool,
    ToolRecall,
)  # fmt: skip


@cache
def defaults() -> dict[str, dict[str, Any]]:
    """By the name of each section's class."""
    found = {kind.__name__: {name: field.default for name, field in kind.model_fields.items()} for kind in SECTIONS}
    found["SubTask"] = {field.name: field.default for field in msgspec.structs.fields(SubTask)}
    return {
        kind: {name: value for name, value in values.items() if isinstance(value, str | int | float)}
        for kind, values in found.items()
    }


def samples(folder: Path | None) -> list[dict[str, Any]]:
    found = [task for task in samples_in(folder) if isinstance(task["context"], dict)]
    return [{"name": str(task.get("task_id", "?")), "context": task["context"]} for task in found[:MOST_SAMPLES]]
