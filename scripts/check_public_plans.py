"""Check the plan rules against public plans, through `planbus check`.

DATA_DIR holds plans_model_taskbench (plans.jsonl, tools.jsonl) and plans_worfbench (plans.jsonl). The exit status is 0
only if every plan that is labelled defective is rejected, and every other is accepted.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]

ANY_AGENT = "worker"
"""WorfBench's steps name no tool."""


class Suite(NamedTuple):
    name: str
    agents: list[str]
    plans: list[Row]


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def suites(data: Path) -> Iterator[Suite]:
    tools, plans = (read_rows(data / "plans_model_taskbench" / name) for name in ("tools.jsonl", "plans.jsonl"))
    for domain in sorted({plan["domain"] for plan in plans}):
        agents = [tool["name"] for tool in tools if tool["domain"] == domain]
        yield Suite(f"taskbench/{domain}", agents, [plan for plan in plans if plan["domain"] == domain])
    yield Suite("worfbench", [ANY_AGENT], read_rows(data / "plans_worfbench" / "plans.jsonl"))


def as_plan(row: Row) -> Row:
    subtasks = [
        {
            "subtask_id": step["id"],
            "agent_type": step.get("tool", ANY_AGENT),
            "objective": step.get("goal", row["request"]),
            "dependencies": step["depends_on"],
        }
        for step in row["steps"]
    ]
    return {"plan_id": row["id"], "goal": row["request"], "subtasks": subtasks}


def check(suite: Suite) -> list[Row]:
    pack = {
        "name": "public",
        "models": {"unused": {"model": "unused"}},
        "agents": {name: {} for name in suite.agents},
        "tasks": {"request": {}},
    }
    with tempfile.TemporaryDirectory() as folder:
        plans = Path(folder, "plans.jsonl")
        plans.write_text("\n".join(json.dumps(as_plan(row)) for row in suite.plans))
        Path(folder, "pack.yaml").write_text(json.dumps(pack))
        command = [sys.executable, "-m", "planbus_services.cli", "check", folder, "--plans", str(plans)]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)  # its status is 1 if any plan is invalid
    verdicts = [json.loads(line) for line in done.stdout.splitlines()]
    if not verdicts or [verdict["plan_id"] for verdict in verdicts] != [row["id"] for row in suite.plans]:
        sys.exit(f"{suite.name}: planbus check did not give one verdict for each plan")
    return verdicts


def report(suite: Suite) -> bool:
    defective: list[bool] = []
    sound: list[bool] = []
    for row, verdict in zip(suite.plans, check(suite), strict=True):
        defects = row.get("defects")
        right = verdict["valid"] != bool(defects)
        (defective if defects else sound).append(right)
        if not right:
            print(f"{row['id']}: labelled {defects or 'sound'}, but the rules found {verdict['problems'] or 'nothing'}")
    print(
        f"{suite.name}: rejected {sum(defective)} of {len(defective)} defective plans, "
        f"and accepted {sum(sound)} of {len(sound)} others"
    )
    return all(defective + sound)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    try:
        found = list(suites(parser.parse_args().data))
    except OSError as error:
        parser.error(f"{error.filename}: {error.strerror}")
    passed = [report(suite) for suite in found]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
