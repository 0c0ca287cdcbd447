"""The workloads as packs."""

import json
import shutil
from pathlib import Path

from bench.workloads import AGENTS, CONCLUSIONS, GOAL, PLANNER_FIELDS, Json, Workload


def pack_for(workloads: list[Workload], model_url: str) -> Json:
    pack: Json = {"name": "bench", "agents": {}, "tasks": {}}
    for workload in workloads:
        task_type = pack["tasks"][workload.name] = {"goal": GOAL, "conclusions": CONCLUSIONS}
        if workload.model_calls:
            task_type["planner_fields"] = PLANNER_FIELDS
            pack["models"] = {
                name: {"model": name, "base_url": model_url} for name in ("planner", "validator", "agent")
            }
            pack |= {role: {"model": role} for role in ("planner", "validator")}
            for name, agent in AGENTS.items():
                pack["agents"][name] = {"model": "agent", **vars(agent)}
            continue
        task_type["playbook"] = []
        for step in workload.steps:
            # Each of a dispute's seven steps is a role with its own process. The steps of a chain share one agent.
            role = workload.name if workload.chains else step.name
            pack["agents"][role] = {"call": "agents:work", "fields": step.fields}
            subtask = {"subtask_id": step.name, "agent_type": role, "objective": str(step.seconds)}
            task_type["playbook"].append(subtask | {"dependencies": step.after, "timeout_seconds": 60 + step.seconds})
    return pack


def write_pack(folder: Path, pack: Json) -> Path:
    folder.mkdir(exist_ok=True)
    (folder / "pack.yaml").write_text(json.dumps(pack))
    shutil.copy(Path(__file__).with_name("agents.py"), folder)
    return folder
