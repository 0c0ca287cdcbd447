"""The command line, on the embedded engine."""

import json
import subprocess
from collections import Counter

from planbus.testing import ModelServer
from tests.support.commands import PLANBUS, environment, planbus, planbus_json, wait_for, write_lines
from tests.support.packs import models, one_agent, plan, planner_script, result, step, task, traced, write_pack


def test_init_writes_a_pack_that_checks_and_runs_and_never_overwrites(tmp_path):
    folder = tmp_path / "my pack"
    planbus("init", folder)
    assert planbus_json("check", folder) == [{"pack": "my pack", "valid": True, "problems": [], "warnings": []}]
    assert [o["conclusion"] for o in planbus_json("run", folder, folder / "samples.jsonl")] == ["pay", "decline"]
    assert "would overwrite" in planbus("init", folder, status=1).stderr


def test_bad_tasks_in_a_file_cost_only_themselves_and_give_a_failing_status(tmp_path):
    code = "async def a(step):\n    print('noise')\n    __import__('os').system('echo x')\n    return Result('done', 1)"
    pack, data = write_pack(tmp_path / "pack", one_agent({"call": "agents:a"}), code), tmp_path / "data"
    lines = [task("good"), task("typo", "jbo"), task("good", x=1), {"task_id": "key", "task_type": "job", "contxt": {}}]
    file = write_lines(tmp_path / "tasks.jsonl", lines)
    file.write_text(file.read_text() + "{broken\n" + json.dumps(task("last")))
    done = planbus("run", pack, file, "--data", data, "--json", status=1)
    states = {outcome["task_id"]: outcome["state"] for outcome in map(json.loads, done.stdout.splitlines())}
    assert states == {"good": "SUCCEEDED", "typo": "FAILED", "key": "FAILED", "last": "SUCCEEDED"}
    for complaint in (":2: unknown task type", ":3: this task ID is in use", "`contxt`", ":5: not valid JSON"):
        assert complaint in done.stderr
    assert [letter["task_id"] for letter in planbus_json("dead-letters", "list", "--data", data)] == [
        "typo",
        "good",
        "key",
    ]


def test_a_plan_is_edited_approved_and_resumed_from_its_folder(tmp_path):
    code = "async def a(step):\n    return Result(step.objective, 1)"
    pack, data = write_pack(tmp_path, one_agent({"call": "agents:a"}, job={"approval": "always"}), code), tmp_path / "d"
    file = write_lines(tmp_path / "tasks.jsonl", [task("yes"), task("no"), task("never mind")])
    seen, *_ = planbus_json("run", pack, file, "--data", data)
    assert "ticket" in planbus("why", "yes", "--data", data).stdout
    assert (
        "missing from the plan"
        in planbus("edit", "yes", "a", "--set", 'dependencies=["z"]', "--data", data, status=1).stderr
    )
    planbus("edit", "yes", "a", "--objective", "[red]edited\x1b[2J", "--data", data)
    assert "refused" in planbus("approve", "yes", "--plan-hash", seen["plan_hash"], "--data", data, status=1).stderr
    planbus("approve", "yes", "--data", data)
    planbus("reject", "no", "--reason", "too risky", "--by", "ada", "--data", data)
    planbus("cancel", "never mind", "--by", "ada", "--data", data)
    assert [(o["state"], o["conclusion"] or o["reason"]) for o in planbus_json("run", pack, file, "--data", data)] == [
        ("SUCCEEDED", "[red]edited\x1b[2J"),
        ("TERMINATED", "rejected by ada: too risky"),
        ("TERMINATED", "cancelled by ada"),
    ]
    assert r"[red]edited\x1b[2J" in planbus("show", "yes", "--data", data).stdout
    assert "has ended" in planbus("approve", "yes", "--data", data, status=1).stderr
    assert "there is no task" in planbus("show", "other", "--data", data, status=1).stderr


def test_a_killed_run_resumes_from_its_folder_and_repeats_no_finished_work(tmp_path):
    code = """
    def refund(order):
        trace(order)

    async def pay(step):
        await step.call_tool("refund", order=step.task_id)
        while not Path(__file__).with_name("go").exists():
            await asyncio.sleep(0.05)
        return Result("paid", 1)

    async def first(step):
        trace("first")
        return Result("found", 1)
    """
    pack = {
        "agents": {"first": {"call": "agents:first"}, "pay": {"call": "agents:pay", "tools": ["refund"]}},
        "tools": {"refund": {"call": "agents:refund", "idempotent": True}},
        "tasks": {"job": {"approval": "never", "playbook": [step("first"), step("pay", after=["first"])]}},
    }
    names, data = [f"t{n}" for n in range(20)], tmp_path / "data"
    arguments = [
        "run",
        write_pack(tmp_path, pack, code),
        write_lines(tmp_path / "t.jsonl", map(task, names)),
        "--data",
        data,
    ]
    with subprocess.Popen([*PLANBUS, *map(str, arguments)], env=environment()) as killed:
        wait_for(lambda: len(traced(tmp_path)) == 40)
        assert "another planbus is running" in planbus(*arguments, status=1).stderr
        killed.kill()
    (tmp_path / "go").touch()
    assert [outcome["conclusion"] for outcome in planbus_json(*arguments)] == ["paid"] * 20
    assert Counter(traced(tmp_path)) == {"first": 20, **dict.fromkeys(names, 1)}


def test_a_command_with_no_system_says_how_to_name_one(tmp_path):
    for command in ("tasks", "status"):
        assert "--data" in planbus(command, "--data", tmp_path / "nothing", status=1).stderr
    assert not (tmp_path / "nothing").exists()


def test_a_plan_that_worked_becomes_a_playbook_that_calls_no_planner(tmp_path):
    written = plan(step("look", "a", objective="Check order A-17 of Ada Lovelace."), step("again", "a", after=["look"]))
    with ModelServer({"planner": planner_script(written), "a": result()}) as server:
        job = {"planner_fields": ["order", "name"], "conclusions": ["carrier"]}
        agents = {"a": {"model": "a", "fields": ["order"]}}
        pack = write_pack(tmp_path, {"models": models(server, "planner", "a"), "agents": agents, "tasks": {"job": job}})
        first = write_lines(tmp_path / "1.jsonl", [task(order="A-17", name="Ada Lovelace")])
        planbus("run", pack, first, "--data", tmp_path / "data")
        planbus("playbook", "t", "--into", pack, "--data", tmp_path / "data")
        server.requests.clear()
        (outcome,) = planbus_json("run", pack, write_lines(tmp_path / "2.jsonl", [task(order="B-2", name="Bo")]))
    assert outcome["conclusion"] == "carrier"
    assert [request.input["objective"] for request in server.requests] == ["Check order B-2 of the name.", "again"]
