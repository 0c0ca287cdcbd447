"""Commands for those who write packs."""

import json
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from planbus.errors import PlanbusError
from planbus_services.cli.options import AsJson, Data, PackPath, TaskId, complete, find_system, open_pack, open_trail
from planbus_services.cli.output import note, print_json, say

if TYPE_CHECKING:
    from planbus.core.pack import Pack


def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    source: Annotated[str | None, Option("--from", metavar="NAME", help="Copy a bundled pack.")] = None,
) -> None:
    """Write a small working pack."""
    from planbus_packs import STARTER, find

    original = find(source) if source else STARTER
    names = [file.name for file in original.iterdir() if file.name != "__pycache__"]
    if taken := [name for name in names if (folder / name).exists()] or (folder.is_file() and [folder.name]):
        raise PlanbusError(f"this would overwrite {', '.join(sorted(taken))}; name a new folder")
    # File by file, since copytree would also copy the modes of a read-only installation.
    for file in original.rglob("*"):
        if file.is_file() and file.parent.name != "__pycache__":
            copy = folder / file.relative_to(original)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    if not source:
        name = json.dumps(folder.resolve().name[:100], ensure_ascii=False)
        text = (STARTER / "pack.yaml").read_text("utf-8").replace("name: starter", f"name: {name}", 1)
        (folder / "pack.yaml").write_text(text, "utf-8")
    say(f"Wrote {folder}. Try it: planbus run {folder} {folder / 'samples.jsonl'}")


def check(
    pack: PackPath,
    plans: Annotated[Path | None, Option(metavar="FILE", help="Plans to check by the rules, as JSON Lines.")] = None,
    task_type: Annotated[str | None, Option(help="Whose rules apply to the plans, if the pack has several.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check a pack, or plans against it."""
    from planbus.pack.loading import PackError
    from planbus.text import read_json_values

    try:
        source = open_pack(pack)
    except PackError as error:
        if as_json and not plans:
            print_json([{"pack": None, "valid": False, "problems": error.problems, "warnings": []}])
        raise
    for warning in source.warnings:
        note(f"warning: {warning}")
    if plans:
        verdicts = [_judge(place, value, source.pack, task_type) for place, value in read_json_values(plans)]
        if not verdicts:
            raise PlanbusError(f"{plans} holds no plans")
        print_json(verdicts)
        if not all(verdict["valid"] for verdict in verdicts):
            raise Exit(1)
    elif as_json:
        print_json([{"pack": source.pack.name, "valid": True, "problems": [], "warnings": source.warnings}])
    else:
        found = source.pack
        say(f"{found.name} is valid. Its task types: {', '.join(found.tasks) or 'none'}.")


def _judge(place: str, value: Any, pack: "Pack", task_type: str | None) -> dict[str, Any]:
    import msgspec

    from planbus.core.pack import TaskType
    from planbus.core.plans import ExecutionPlan
    from planbus.core.rules import check_plan

    given = value if isinstance(value, dict) else {}
    planned = [name for name, kind in pack.tasks.items() if kind.playbook is None] or list(pack.tasks)
    name = task_type or given.get("task_type") or (planned[0] if len(planned) == 1 else None)
    if name and (not isinstance(name, str) or name not in pack.tasks):
        raise PlanbusError(f"there is no task type {name!r}; choose from: {', '.join(pack.tasks)}")
    try:
        if isinstance(value, ValueError):
            raise value
        problems = check_plan(msgspec.convert(value, ExecutionPlan), pack, pack.tasks[name] if name else TaskType())
    except (ValueError, msgspec.ValidationError) as error:
        problems = [str(error)]
    return {"plan_id": given.get("plan_id") or place.rpartition("/")[2], "valid": not problems, "problems": problems}


def apply(pack: PackPath, data: Data = None, as_json: AsJson = False) -> None:
    """Create the topics, and publish the pack as the revision for new tasks."""
    from planbus.space import open_space

    source, settings = open_pack(pack), find_system(data)

    async def work() -> list[str]:
        async with open_space(settings) as space:
            return await space.apply([source.pack])

    for warning in source.warnings:
        note(f"warning: {warning}")
    (revision,) = complete(work())
    if as_json:
        print_json([{"pack": source.pack.name, "revision": revision}])
    else:
        say(f"New tasks of {source.pack.name} run on revision {revision}.")


def playbook(
    task_id: TaskId,
    into: Annotated[Path | None, Option(metavar="PACK", help="Write it into this pack's pack.yaml.")] = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Turn a plan that worked into a playbook, which saves its task type the planner's and validator's calls."""
    from planbus.pack.playbooks import add_playbook, as_yaml, playbook_of
    from planbus.settings import Settings

    trail = open_trail(Settings.load(data))
    task = trail.task(trail.get(task_id).uid)
    if not task.revisions:
        raise PlanbusError(f"task {task_id!r} was refused, and has no plan")
    keys, warnings = playbook_of(task, trail.revisions[task.revisions[0]])
    for warning in warnings:
        note(f"warning: {warning}")
    if into:
        add_playbook(open_pack(into, with_code=False).folder, task.task_type, keys)
        note(f"Wrote it into {into}. `planbus apply` puts it to use.")
    if as_json:
        print_json([{"task_type": task.task_type, **keys}])
    else:
        say(as_yaml({"tasks": {task.task_type: keys}}).rstrip())
