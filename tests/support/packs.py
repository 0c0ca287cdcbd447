"""Packs and tasks for tests."""

import json
import textwrap

PRELUDE = """\
import asyncio, os, time
from pathlib import Path
from planbus import DependencyError, Result, ToolError

def trace(line):
    with open(Path(__file__).with_name("trace.txt"), "a") as file:
        print(line, file=file)

async def agree(step):
    return Result("carrier", 0.9, evidence=[step.subtask_id])
"""


def write_pack(folder, pack, code=""):
    """JSON is YAML too. The pack's code can `trace` lines, which `traced` reads back."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pack.yaml").write_text(json.dumps({"name": "test", **pack}, indent=1))
    (folder / "agents.py").write_text(PRELUDE + textwrap.dedent(code))
    return folder


def traced(folder):
    file = folder / "trace.txt"
    return file.read_text().splitlines() if file.exists() else []


def step(name, agent=None, after=(), **more):
    return {"subtask_id": name, "agent_type": agent or name, "objective": name, "dependencies": list(after), **more}


def plan(*steps, **more):
    return {"goal": "Decide.", "subtasks": list(steps), **more}


def result(conclusion="carrier", confidence=0.9, **more):
    return {"conclusion": conclusion, "confidence": confidence, **more}


def task(task_id="t", task_type="job", **context):
    return {"task_id": task_id, "task_type": task_type, "context": context}


def one_agent(agent, *, subtask=None, job=None, **sections):
    """A pack whose task type `job` is a playbook of one subtask, `a`."""
    playbook = {"approval": "never", "playbook": [step("a", **(subtask or {}))], **(job or {})}
    return {"agents": {"a": agent, **sections.pop("agents", {})}, "tasks": {"job": playbook}, **sections}


def models(server, *names, **settings):
    return {name: {"model": name, "base_url": server.url, **settings} for name in names}


def planner_script(the_plan, answer=None):
    return lambda request: the_plan if request.wants == "ExecutionPlan" else answer or result()
