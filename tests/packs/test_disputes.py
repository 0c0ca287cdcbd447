"""The bundled pack, through the real command."""

import json

import pytest

from planbus.pack.loading import load_pack
from planbus.testing import ModelServer
from tests.packs.disputes import (
    AGENTS,
    MODEL_SAMPLES,
    MODEL_VERDICTS,
    PACK,
    SAMPLES,
    VERDICTS,
    agent_of,
    model_environment,
    script,
)
from tests.support.commands import planbus, planbus_json, write_lines


def by_id(tasks):
    return {task["task_id"]: task for task in tasks}


def subtasks(task):
    return {subtask["subtask_id"]: subtask for subtask in task["subtasks"]}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return by_id(planbus_json("demo", "--data", tmp_path_factory.mktemp("demo")))


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    with ModelServer(script) as server:
        arguments = "run", PACK, PACK / "model_samples.jsonl", "--data", tmp_path_factory.mktemp("planned")
        return by_id(planbus_json(*arguments, env=model_environment(server.url))), server.requests


def test_the_pack_has_no_warnings_and_no_agent_may_see_the_phone():
    assert planbus_json("check", PACK) == [{"pack": "disputes", "valid": True, "problems": [], "warnings": []}]
    assert all("buyer_phone" in sample["context"] for sample in SAMPLES + MODEL_SAMPLES)
    assert not any("buyer_phone" in agent.fields for agent in load_pack(PACK).pack.agents.values())


def test_the_demo_gives_each_sample_its_verdict_without_a_model(demo):
    assert {name: task["conclusion"] for name, task in demo.items()} == VERDICTS
    for task in demo.values():
        assert task["state"] == ("SUCCEEDED" if task["conclusion"] else "WAITING_APPROVAL")
        assert task["usage"]["input_tokens"] == 0


def test_a_presumption_gives_way_when_asked_again(demo):
    found = subtasks(demo["cracked-teapot"])
    assert (found["rules"]["attempts"], found["rules"]["conclusion"]) == (2, "gives way to logistics")
    assert "review" not in found


def test_the_reviewer_settles_a_record_against_a_firm_rule(demo):
    found = subtasks(demo["reported-late"])
    assert [found[name]["conclusion"] for name in ("logistics", "rules", "review")] == ["carrier", "buyer", "carrier"]


def test_a_person_settles_what_the_reviewer_will_not(tmp_path):
    (ticket,) = by_id(planbus_json("demo", "--data", tmp_path))["missing-laptop"]["tickets"]
    assert "nobody signed" in ticket["findings"]["logistics"]["evidence"][0]
    planbus("resolve", "missing-laptop", "--conclusion", "carrier", "--data", tmp_path)
    (task,) = planbus_json("show", "missing-laptop", "--data", tmp_path)
    assert (task["state"], task["conclusion"]) == ("SUCCEEDED", "carrier")


def test_a_copy_of_the_pack_judges_the_same_under_other_ids(tmp_path):
    planbus("init", tmp_path / "mine", "--from", "disputes")
    renamed = [s | {"task_id": str(n), "context": s["context"] | {"order_id": "X"}} for n, s in enumerate(SAMPLES)]
    file = write_lines(tmp_path / "tasks.jsonl", renamed)
    tasks = planbus_json("run", tmp_path / "mine", file, "--data", tmp_path / "data")
    assert [task["conclusion"] for task in tasks] == [VERDICTS[sample["task_id"]] for sample in SAMPLES]


def test_a_planned_dispute_passes_through_every_role(planned):
    tasks, requests = planned
    assert {name: task["conclusion"] for name, task in tasks.items()} == MODEL_VERDICTS
    for task in tasks.values():
        assert {s["agent_type"]: s["state"] for s in task["subtasks"]} == dict.fromkeys(AGENTS, "SUCCEEDED")
    # The agents with a tool make a second call, to answer.
    for_one_task = [("ExecutionPlan", "strong"), ("Verdict", "small"), ("Result", "strong")]
    for_one_task += [(name, "small") for name in (*AGENTS, "rules", "cases")]
    assert sorted((agent_of(r) or r.wants, r.model) for r in requests) == sorted(for_one_task * len(tasks))


def test_no_forbidden_field_reaches_a_request(planned):
    _, requests = planned
    agents = load_pack(PACK).pack.agents
    for request in requests:
        name, body = agent_of(request), json.dumps(request.body)
        if name:
            assert set(request.input["data"]) == set(agents[name].fields)
            assert [tool["function"]["name"] for tool in request.body.get("tools", ())] == agents[name].tools
        for context in (sample["context"] for sample in MODEL_SAMPLES):
            for field in {"buyer_phone", "claim", "order_id"} - set(agents[name].fields if name else ()):
                assert context[field] not in body
