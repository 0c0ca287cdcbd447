"""Turns a plan that worked into a playbook."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from ruamel.yaml import YAML

from planbus.core.codec import decode
from planbus.core.pack import Pack
from planbus.core.states import SUCCEEDED
from planbus.core.task import Task
from planbus.errors import PlanbusError
from planbus.pack.loading import PackError, load_pack
from planbus.text import read_text

Json = dict[str, Any]


def playbook_of(task: Task, pack: Pack) -> tuple[Json, list[str]]:
    """The keys to add to the task's type, and what a person should look at before using them."""
    if task.state is not SUCCEEDED or task.plan is None or not task.released:
        raise PlanbusError(f"task {task.task_id!r} is {task.state}; choose one whose plan has run and succeeded")
    values = dict(_seen_values(task, pack))
    steps, warnings = [], []
    for subtask in task.plan.subtasks:
        step = msgspec.to_builtins(subtask)
        for field, value in values.items():
            # What the planner copied from this task would be wrong for the next, and might be private.
            copied = re.compile(rf"(?<!\w){re.escape(value)}(?!\w)")
            may_see = field in pack.agents[subtask.agent_type].fields
            stand_in = f"{{{{ context[{field!r}] }}}}" if may_see else f"the {field}"
            step["objective"] = copied.sub(stand_in.replace("\\", r"\\"), step["objective"])
        if subtask.input_data:
            warnings.append(f"subtask {subtask.subtask_id!r} has input_data that the planner wrote for this one task")
        steps.append(step)
    keys: Json = {"playbook": steps}
    if task.plan.fallback_strategy != "terminate":
        keys["fallback_strategy"] = task.plan.fallback_strategy
    if task.agreed is None:
        keys["uses"] = ["planner", "summarizer"]  # its agents gave findings, which something has to weigh
    return keys, warnings


def _seen_values(task: Task, pack: Pack) -> Iterator[tuple[str, str]]:
    for field in pack.tasks[task.task_type].planner_fields:
        value = decode(task.context[field]) if field in task.context else None
        if isinstance(value, str | int | float) and not isinstance(value, bool) and len(str(value)) > 2:
            yield field, str(value)


def as_yaml(document: Any) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width, yaml.preserve_quotes = 120, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(document, text)
    return text.getvalue()


def add_playbook(folder: Path, task_type: str, keys: Json) -> None:
    """Write it into `pack.yaml`, comments kept. A pack that would be invalid is left as it was."""
    file, yaml = folder / "pack.yaml", YAML()
    yaml.preserve_quotes = True
    document = yaml.load(read_text(file))
    if task_type not in document.get("tasks", {}):
        raise PlanbusError(f"{file} has no task type {task_type!r}")
    document["tasks"][task_type].update(keys)
    draft = file.with_name("pack.draft.yaml")
    draft.write_text(as_yaml(document), "utf-8")
    try:
        load_pack(draft, with_code=False)
    except PackError:
        draft.unlink()
        raise
    draft.replace(file)
