"""Cases: tasks, or one agent's subtasks, with the conclusion that people expect."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from planbus.core.codec import encode, fingerprint
from planbus.core.pack import Pack
from planbus.core.plans import Result
from planbus.errors import PlanbusError
from planbus.evals.columns import TEXTS, key_for, read_table
from planbus.evals.revisions import must_have
from planbus.evals.sheets import cell_text, write_csv
from planbus.models.results import as_listed
from planbus.pack.checks import suggest
from planbus.sheets import DELIMITED, WORKBOOKS
from planbus.submissions import RefusedTaskError, read_submission
from planbus.text import read_json_values
from planbus.tools.rehearsal import Recorded

MOST_PROBLEMS = 10


class Case(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    task_id: str = ""
    task_type: str = ""
    expected: str = ""
    """Without it, a case passes if it succeeds with no person's help."""
    recorded: dict[str, Any] = {}
    """Notes for whoever reads the file, such as what happened at the time."""
    goal: str = ""
    context: dict[str, Any] = {}
    pack: str = ""
    agent: str = ""
    """The agent to run alone. The next three are what it is given beside its fields."""
    objective: str = ""
    inputs: dict[str, Result] = {}
    item: Any = None
    replies: list[Recorded] = []

    def as_task(self, task_type: str) -> dict[str, Any]:
        return {"task_id": self.task_id, "task_type": task_type, "goal": self.goal, "context": self.context}


def read_cases(path: Path, pack: Pack, task_type: str | None = None, agent: str | None = None) -> list[Case]:
    """Every case, checked against the pack. Any fault stops it: a run on part of a file gives a wrong figure."""
    fields = {field for known in pack.agents.values() for field in known.fields}
    fields.update(field for known in pack.tasks.values() for field in known.planner_fields)
    cases: dict[str, Case] = {}
    problems = []
    for place, value in _read_entries(path, fields):
        try:
            case = _fit(_to_case(value), pack, task_type, agent)
            if cases.setdefault(case.task_id, case) != case:
                raise ValueError(f"an earlier case has the ID {case.task_id!r}, with other content")
        except (ValueError, PlanbusError, RefusedTaskError, RecursionError) as error:
            problems.append(f"{place}: {error}")
    if len(problems) > MOST_PROBLEMS:
        problems[MOST_PROBLEMS:] = [f"and {len(problems) - MOST_PROBLEMS} more"]
    if problems or not cases:
        raise PlanbusError("\n".join(problems) or f"{path} holds no cases")
    return list(cases.values())


def read_headings(path: Path) -> Iterator[tuple[str, Case]]:
    """Each case for its ID and label, with its place. What a spreadsheet did to the other columns does not matter."""
    for place, value in _read_entries(path, None):
        try:
            yield place, _to_case(value)
        except ValueError as error:
            raise PlanbusError(f"{place}: {error}") from None


def read_labels(path: Path) -> dict[str, str]:
    """By task ID. A row that nobody has labelled yet is left out."""
    labels: dict[str, str] = {}
    for place, case in read_headings(path):
        if case.expected and not case.task_id:
            raise PlanbusError(f"{place}: this label has no task_id")
        if case.expected and labels.setdefault(case.task_id, case.expected) != case.expected:
            raise PlanbusError(f"{place}: an earlier row gives {case.task_id!r} another label")
    if not labels:
        raise PlanbusError(f"{path} holds no labels; fill in `expected`")
    return labels


def _read_entries(path: Path, fields: Collection[str] | None) -> list[tuple[str, Any]]:
    """Each case of a file as JSON, or as the ValueError that it gave, with its place."""
    if path.suffix.lower() not in (*DELIMITED, *WORKBOOKS):
        return read_json_values(path)
    return read_table(path, fields)


def _to_case(value: Any) -> Case:
    """ValueError says what is wrong with it."""
    if isinstance(value, ValueError):
        raise value
    if not isinstance(value, dict):
        raise ValueError('a case is an object, such as {"task_id": "1", "context": {}, "expected": "..."}')
    given = {key_for(key): item for key, item in value.items() if item is not None}
    if isinstance(expected := given.get("expected"), dict) and expected.keys() == {"conclusion"}:
        given["expected"] = expected["conclusion"]
    for key, item in given.items():
        if key not in Case.__struct_fields__:
            raise ValueError(f"unknown key {key!r}; {suggest(key, Case.__struct_fields__)}")
        if key in TEXTS and isinstance(item, int | float):
            given[key] = cell_text(item)
    try:
        return msgspec.convert(given, Case)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


def _fit(case: Case, pack: Pack, task_type: str | None, agent: str | None) -> Case:
    if not (case.context or case.goal or case.objective or case.inputs or case.expected or case.task_type):
        raise ValueError("this case has no context, goal or expected conclusion; remove it if it is a note")
    case.task_id = case.task_id or f"case-{fingerprint([case.goal, case.context, case.objective, case.inputs])[:10]}"
    case.agent, case.task_type = agent or case.agent, task_type or case.task_type
    types = list(pack.tasks)
    if case.agent:
        must_have(case.agent, "agent", pack.agents)
        types = [name for name, t in pack.tasks.items() if case.agent in (*pack.agents_of(t), t.reviewer)][:1]
    if case.task_type:
        case.task_type = must_have(as_listed(case.task_type, list(pack.tasks)), "task type", pack.tasks)
    elif len(types) == 1:
        case.task_type = types[0]
    elif not case.goal and not case.agent:
        raise ValueError(f"this case has no task_type; give it one, or add --type with one of: {', '.join(types)}")
    read_submission(case.as_task(case.task_type or case.agent))
    if case.expected and case.task_type:
        conclusions = pack.tasks[case.task_type].conclusions
        case.expected = as_listed(case.expected, conclusions) if case.agent else as_label(case.expected, conclusions)
    return case


def as_label(label: str, conclusions: Sequence[str]) -> str:
    """A misspelt label would count against the pack for ever."""
    label = as_listed(label, conclusions)
    if conclusions and label not in conclusions:
        raise ValueError(f"{label!r} is not a conclusion of this task type; {suggest(label, conclusions)}")
    return label


def format_cases(cases: Sequence[Case], *, as_csv: bool) -> str:
    """Each has `expected`, filled or not, so that people see where the label goes."""
    entries = [
        {"task_id": case.task_id, "task_type": case.task_type, "expected": ""} | msgspec.to_builtins(case)
        for case in cases
    ]
    if as_csv:
        return write_csv([dict(_columns(entry)) for entry in entries])
    return "".join(encode(entry).decode() + "\n" for entry in entries)


def _columns(entry: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in entry.items():
        if key == "recorded" or (key == "context" and all(name and name == name.strip() for name in value)):
            yield from ((f"{key}.{name}", item) for name, item in value.items())
        else:
            yield key, ... if value == "" else value
