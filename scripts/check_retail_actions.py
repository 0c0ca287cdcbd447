"""Express tau-bench's retail tools as a pack and its recorded actions as playbooks, and run them.

DATA_DIR holds aftersales_tau_retail (Sierra, MIT): tools, tasks, users, orders and products, as JSON Lines. The exit
status is 0 only if every task makes its recorded calls, in order, and each write waits for its own approval.
"""

import argparse
import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from planbus.backend import backends_in, connect
from planbus.client import Client
from planbus.core.facts import Approved
from planbus.desk import Desk
from planbus.pack.loading import load_pack
from planbus.settings import Settings
from planbus.space import Space
from planbus.trail.database import make_engine
from planbus.trail.reading import Trail
from planbus_services.hosting.embedded import embedded

Row = dict[str, Any]

READS = ("get_*", "find_*", "list_*", "calculate", "think")
WRITES = ("cancel", "exchange", "modify", "return", "transfer")
"""Stated apart from READS, so that the check does not take the pack's word for what a write is."""
UNPUBLISHED = {
    "name": "get_item_details",
    "description": "Get one variant of a product.",
    "parameters": {"type": "object", "properties": {"item_id": {"type": "string"}}, "required": ["item_id"]},
}
"""The recorded actions call it, and tools.jsonl does not define it."""


def task_type(actions: list[Row]) -> Row:
    playbook = [
        {
            "subtask_id": f"step{number}",
            "agent_type": action["name"],
            "objective": action["name"].replace("_", " "),
            "input_data": {name: value for name, value in action["arguments"].items() if name != "user_id"},
            "dependencies": [f"step{number - 1}"] if number else [],
        }
        for number, action in enumerate(actions)
    ]
    nothing = {"subtask_id": "decline", "agent_type": "decline", "objective": "Change nothing."}
    return {"approval": "each_write", "playbook": playbook or [nothing]}


def make_pack(data: Path, folder: Path, tasks: list[Row]) -> None:
    shutil.copytree(Path(__file__).with_name("retail"), folder)
    for name in ("users", "orders", "products"):
        shutil.copy(data / f"{name}.jsonl", folder)
    (folder / "pack.yaml").write_text("name: retail\nagents:\n  decline: {expression: \"'declined'\"}\n")
    (folder / "unpublished.json").write_text(json.dumps(UNPUBLISHED))
    options = [*(f"--read={pattern}" for pattern in READS), "--call=shop", "--as-agents"]
    for source, more in ((data / "tools.jsonl", ["--bind=user_id=user_id"]), (folder / "unpublished.json", [])):
        command = [sys.executable, "-m", "planbus_services.cli", "tools", "import", str(folder), str(source)]
        subprocess.run([*command, *options, *more], stdout=subprocess.DEVNULL, check=True)
    yaml = YAML()
    written = yaml.load(folder / "pack.yaml")
    written["tasks"] = {f"retail_{task['id']}": task_type(task["gold_actions"]) for task in tasks}
    yaml.dump(written, folder / "pack.yaml")


async def run(space: Space, task: Row, tally: Counter[str]) -> list[str]:
    """What went wrong with one task. Each starts from the shop as it is published."""
    shop, name = backends_in(space.settings.data) / "retail.sqlite", f"retail_{task['id']}"
    trail, client = Trail(make_engine(space.settings.database_url), space.settings.space), Client(space)
    desk, problems = Desk(space, trail, "script"), []
    shop.unlink(missing_ok=True)

    def written() -> int:
        if not shop.exists():
            return 0
        with closing(connect(shop)) as db:
            return len(db.execute("SELECT key FROM planbus_writes").fetchall())

    await client.submit([(name, {"task_id": name, "task_type": name, "context": {"user_id": task["user_id"]}})], 0)
    approved: list[Row] = []
    while True:
        await client.caught_up("intake")
        (view,) = trail.views(await client.wait(trail, [name]))
        entries = map(json.loads, trail.records(trail.get(name).uid))
        calls = [call for entry in entries for call in entry.get("fact", {}).get("calls", ())]
        if written() != sum(call["kind"] == "write" and call["status"] == "done" for call in calls):
            problems.append("the shop has a write that the history lacks")
        made = [{"name": call["name"], "arguments": call["input"]} for call in calls]
        if [call for call in made if call["name"].startswith(WRITES)] != approved:
            problems.append("the writes that were made are not those that were approved")
        waiting = await desk.task(name)
        ticket = next((ticket for ticket in waiting.tickets.values() if ticket.write), None)
        if ticket is None or ticket.write is None:
            break
        approved.append({"name": ticket.write.name, "arguments": json.loads(bytes(ticket.write.input))})
        await desk.act(waiting, Approved, ticket_id=ticket.ticket_id, subject=ticket.subject)
    if view["state"] != "SUCCEEDED" or made != task["gold_actions"]:
        problems.append(f"it is {view['state']} after {len(made)} calls, which are not the recorded: {view['reason']}")
    for call in calls:
        if call["status"] == "refused":
            print(f"{name}: the shop refused {call['name']}: {call['error']}")
    tally.update(calls=len(calls), approvals=len(approved), passed=not problems)
    return [f"{name}: {problem}" for problem in problems]


async def run_all(folder: Path, tasks: list[Row]) -> bool:
    source, tally = load_pack(folder), Counter[str]()
    async with embedded(Settings().embedded(folder / "data"), source) as space:
        problems = [problem for task in tasks for problem in await run(space, task, tally)]
    summary = "{passed} of {tasks} tasks made their recorded calls: {calls} calls, with {approvals} writes approved"
    print(*problems, f"{len(source.pack.tools)} tools. {summary.format(tasks=len(tasks), **tally)}", sep="\n")
    return not problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write the pack to this new folder, and leave it")
    given = parser.parse_args()
    data = given.data / "aftersales_tau_retail"
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch, "retail")
        try:
            tasks = [json.loads(line) for line in (data / "tasks.jsonl").read_bytes().splitlines()]
            make_pack(data, folder, tasks)
        except OSError as error:
            parser.error(f"{error.filename}: {error.strerror}")
        return 0 if asyncio.run(run_all(folder, tasks)) else 1


if __name__ == "__main__":
    sys.exit(main())
