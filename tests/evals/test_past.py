"""From recorded tasks to cases, what-ifs and fine-tuning files."""

import csv
import json

import pytest

from planbus.testing import ModelServer, ToolCall
from tests.evals.inline import planbus, planbus_json
from tests.evals.shop import orders, shop
from tests.support.commands import write_lines
from tests.support.packs import models, one_agent, result, step, task, traced, write_pack


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    tasks = [*orders([5, 20, 90]), task("=doubt", order=-1, note="=1+1", phone="555-0100")]
    pack = shop(folder / "pack", sensitive=["phone"])
    planbus("run", pack, write_lines(folder / "tasks.jsonl", tasks), "--data", folder / "data")
    planbus("resolve", "=doubt", "--conclusion", "pay", "--by", "ada", "--data", folder / "data")
    return folder / "data"


def test_a_what_if_lists_what_changes_and_calls_no_tool(recorded, tmp_path):
    strict = shop(tmp_path, "strict")
    (change,) = planbus_json("eval", "what-if", strict, "--data", recorded)
    assert [change[key] for key in ("task_id", "verdict", "before", "after")] == ["o20", "changed", "pay", "decline"]
    assert change["writes_dropped"] == ['refund {"order":20}']
    assert traced(strict) == []


def test_a_read_that_the_record_lacks_leaves_the_outcome_unknown_unless_reads_are_live(recorded, tmp_path):
    curious = shop(tmp_path, "curious")
    assert [d["verdict"] for d in planbus_json("eval", "what-if", curious, "--data", recorded)] == ["unknown"] * 3
    assert traced(curious) == []
    assert planbus_json("eval", "what-if", curious, "--live-reads", "--data", recorded) == []
    assert sorted(traced(curious)) == ["read 21", "read 6", "read 91"]


def test_a_sample_is_safe_in_a_spreadsheet_and_runs_once_it_is_labelled(recorded, tmp_path):
    file = tmp_path / "sample.csv"
    planbus("eval", "sample", file, "--since", "1h", "--data", recorded)
    assert "555-0100" not in file.read_text()
    rows = list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))
    assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "+", "@"))]
    with file.open("w", newline="") as out:
        writer = csv.DictWriter(out, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"expected": "Pay"} for row in rows)

    pack = shop(tmp_path / "pack")
    (report,) = planbus_json("eval", pack, file)
    assert {c["task_id"]: c["passed"] for c in report["cases"]} == {
        "o5": True,
        "o20": True,
        "o90": False,
        "=doubt": False,
    }
    assert traced(pack) == []
    assert "may hold labels" in planbus("eval", "sample", file, "--data", recorded, status=1).stderr


def test_a_sample_keeps_to_its_size_and_period(recorded):
    assert len(planbus_json("eval", "sample", "-n", 2, "--data", recorded)) == 2
    assert "no task to draw" in planbus("eval", "sample", "--until", "1d", "--data", recorded, status=1).stderr


def test_a_persons_ruling_becomes_a_case_once(recorded, tmp_path):
    file = tmp_path / "cases.jsonl"
    assert [planbus_json("eval", "harvest", file, "--data", recorded)[0]["count"] for _ in range(2)] == [1, 0]
    case = json.loads(file.read_text())
    assert (case["task_id"], case["expected"], case["recorded"]["by"]) == ("=doubt", "pay", "ada")


def test_format_failures_become_cases_and_only_accepted_answers_are_exported(tmp_path):
    def script(request):
        kind = request.input["data"]["kind"]
        if kind.startswith("garbled"):
            return "no JSON here"
        if not request.tool_replies:
            return ToolCall("look", {"line": kind})
        if kind == "repaired" and request.messages[-1]["role"] == "tool":
            return "no JSON yet"
        return result("seller" if kind == "overruled" else "carrier")

    with ModelServer(script) as server:
        pack = one_agent(
            {"model": "m", "fields": ["kind"], "tools": ["look"]},
            job={
                "playbook": [step("b"), step("a", after=["b"])],
                "conclusions": ["seller", "carrier"],
                "reviewer": "b",
            },
            agents={"b": {"call": "agents:agree"}},
            models=models(server, "m"),
            tools={"look": {"call": "agents:trace", "effect": "read", "parameters": {"properties": {"line": {}}}}},
        )
        kinds = ["garbled", "garbled and answered", "repaired", "overruled"]
        file, data = write_lines(tmp_path / "tasks.jsonl", [task(k, kind=k) for k in kinds]), tmp_path / "data"
        planbus("run", write_pack(tmp_path, pack), file, "--data", data)
        planbus("resolve", "garbled and answered", "--conclusion", "carrier", "--data", data)

        found = planbus_json("eval", "harvest", "--data", data)
        assert sorted((case["task_id"], case["agent"], case["expected"], list(case["inputs"])) for case in found) == [
            ("garbled and answered/a", "a", "carrier", ["b"]),
            ("garbled/a", "a", "", ["b"]),
        ]
        (report,) = planbus_json("eval", tmp_path, write_lines(tmp_path / "cases.jsonl", found))
        assert [case["answer"] for case in report["cases"]] == ["(needs a person)"] * 2

    (example,) = planbus_json("eval", "export", "a", "--data", data)
    sent = next(r for r in server.requests if r.input["data"]["kind"] == "repaired" and r.tool_replies)
    assert example["messages"][:-1] == sent.messages
    assert json.loads(example["messages"][-1]["content"]) == result("carrier")
    assert example["tools"] == sent.body["tools"]
