"""`planbus eval`, through the command line. The models here are scripts: they test the plumbing, and no quality."""

import json
from xml.etree import ElementTree

from planbus.testing import ModelServer, ToolCall
from tests.evals.inline import planbus, planbus_json
from tests.evals.shop import cases, shop
from tests.support import commands
from tests.support.backend import backend
from tests.support.commands import write_lines
from tests.support.packs import models, one_agent, result, step, task, traced, write_pack


def test_a_planted_regression_fails_and_the_same_pack_passes_with_no_write_made(tmp_path):
    good, bad = shop(tmp_path / "good", approval="each_write"), shop(tmp_path / "bad", "strict")
    nasty = {"task_id": "<script>\x01]]>", "context": {"order": -1}, "expected": "Decline."}
    file, saved = write_lines(tmp_path / "cases.jsonl", [*cases([5, 20, 30, 90]), nasty]), tmp_path / "baseline.json"

    (first,) = planbus_json("eval", good, file, "--save", saved)
    assert first["confusion"] == {"decline": {"(needs a person)": 1, "decline": 1}, "pay": {"pay": 3}}
    assert (first["summary"]["accuracy"]["rate"], first["summary"]["human_intervention"]["count"]) == (0.8, 1)
    assert "0 broken and 0 fixed, of 5 shared cases" in planbus("eval", good, file, "--baseline", saved).stdout
    assert first["cases"][0]["writes"] == ['refund {"order":5}']
    assert {line.split()[0] for line in traced(good)} == {"read"}

    html, junit = tmp_path / "out" / "report.html", tmp_path / "junit.xml"
    options = ("--baseline", saved, "--save", saved, "--html", html, "--junit", junit)
    done = commands.planbus("eval", bad, file, *options, status=1)
    assert "regression: 2 of the baseline's 5 cases" in done.stderr
    assert "40.0% (2/5; 11.8% to 76.9%)" in done.stdout
    assert json.loads(saved.read_text()) == first
    assert "&lt;script&gt;" in html.read_text()
    assert "<script" not in html.read_text()
    failed = [test.get("name") for test in ElementTree.parse(junit).iter("testcase") if len(test)]
    assert failed == ["o20", "o30", "<script>\\x01]]>", "verdict"]


def test_an_agent_alone_gets_the_cases_inputs_and_is_judged_by_its_first_answer(tmp_path):
    def script(request):
        if not request.tool_replies:
            return ToolCall("refund", {})
        return result(request.input["results"]["earlier"]["conclusion"], 0.3, reason="unsure")

    with ModelServer(script) as server, backend() as shop_server:
        agents = {"a": {"call": "agents:agree"}, "b": {"model": "m", "fields": ["seen"], "tools": ["refund"]}}
        pack = {
            "models": models(server, "m", price={"input": 1000}),
            "agents": agents,
            "tools": {"refund": {"http": {"method": "POST", "url": shop_server.url}}},
            "tasks": {"job": {"conclusions": ["buyer", "carrier"], "playbook": [step("a"), step("b", after=["a"])]}},
        }
        case = task(seen=1, unseen=2) | {"objective": "Weigh it.", "inputs": {"earlier": result("a finding")}}
        file = write_lines(tmp_path / "cases.jsonl", [case | {"expected": "a finding"}])
        (report,) = planbus_json("eval", write_pack(tmp_path, pack), file, "--agent", "b")

    assert report["cases"][0]["passed"]
    assert len(server.requests) == 2
    assert (server.requests[0].input["objective"], server.requests[0].input["data"]) == ("Weigh it.", {"seen": 1})
    assert not shop_server.seen
    usage = report["summary"]["usage"]
    assert usage["input_tokens"] > 0
    assert usage["cost"] == usage["input_tokens"] / 1000


def test_a_single_agent_gets_every_field_tool_and_prompt_of_the_team(tmp_path):
    with ModelServer({"m": result("buyer")}) as server:
        other = {"model": "m", "prompt": "Check parcels.", "fields": ["y"], "tools": ["look"]}
        pack = one_agent(
            {"model": "m", "prompt": "Check orders.", "fields": ["x"]},
            job={"playbook": [step("a"), step("b")], "goal": "Decide."},
            agents={"b": other},
            models=models(server, "m"),
            tools={"look": {"call": "agents:trace", "effect": "read"}},
        )
        file = write_lines(tmp_path / "cases.jsonl", [task(x=1, y=2, z=3) | {"expected": "seller"}])
        done = planbus("eval", write_pack(tmp_path, pack), file, "--single-agent", "a", "--min-accuracy", 0.5, status=1)

    assert "the accuracy is 0.0%, under the minimum of 50.0%" in done.stderr
    (request,) = server.requests
    assert request.input == {"objective": "Decide.", "data": {"x": 1, "y": 2}}
    assert "- Check orders.\n- Check parcels." in request.messages[0]["content"]
    assert [tool["function"]["name"] for tool in request.body["tools"]] == ["look"]
