"""The bundled pack, through the real command."""

import json

import pytest

from planbus import Result
from planbus.core import facts
from planbus.pack.loading import load_pack
from planbus.testing import ModelServer, ToolCall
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
from tests.support.commands import planbus, planbus_json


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


def tools_called(system, task_id):
    return [call["name"] for call in system.calls(task_id)]


async def test_only_a_doubt_fetches_the_chat_log(in_process):
    async with in_process("disputes") as system:
        await system.run_all(SAMPLES)
        readers = [s["task_id"] for s in SAMPLES if "read_chat" in tools_called(system, s["task_id"])]
    assert readers == ["with-a-neighbour"]


@pytest.mark.parametrize(
    ("claim", "conclusion"),
    [
        ("My speaker's battery won't charge", "leans seller"),
        ("Stuck in the DEPOT, no tracking updates", "leans carrier"),
        ("Marked as delivered", "no clear precedent"),
        ("包裹丢了", "no clear precedent"),
    ],
)
async def test_precedent(in_process, claim, conclusion):
    async with in_process("disputes") as system:
        assert subtasks(await system.run(like("changed-mind", claim=claim)))["cases"]["conclusion"] == conclusion


def like(name, task_type="quick_dispute", task_id="t", **changes):
    return {
        "task_id": task_id,
        "task_type": task_type,
        "context": by_id(SAMPLES + MODEL_SAMPLES)[name]["context"] | changes,
    }


def refunds(system):
    return [tuple(row.values()) for row in system.rows("disputes", "SELECT * FROM refunds")]


async def test_a_refund_waits_for_approval_and_is_paid_once(on_kafka):
    async with on_kafka("disputes", script) as system:
        (ticket,) = (await system.run(like("billed-twice", "refund", charged=5000)))["tickets"]
        assert ticket["write"]["arguments"].items() >= {"amount": 28.9, "payer": "seller"}.items()
        assert refunds(system) == []
        assert subtasks(await system.answer(facts.Approved))["refund"]["conclusion"] == "refunded 28.90"
        again = await system.run(like("billed-twice", "refund", "again"))
        assert (again["conclusion"], subtasks(again)["refund"]["conclusion"]) == ("seller", "no refund")
        assert refunds(system) == [("A1986", 28.9, "seller")]


async def test_a_refund_follows_the_ruling_and_a_rejected_one_is_not_paid(in_process):
    async with in_process("disputes") as system:
        assert (
            subtasks(await system.run(like("changed-mind", "quick_refund", "own")))["refund"]["conclusion"]
            == "no refund"
        )
        await system.run(like("missing-laptop", "quick_refund"))
        (ticket,) = (await system.answer(facts.Resolved, how="answer", result=Result("carrier", 1)))["tickets"]
        assert ticket["write"]["arguments"].items() >= {"amount": 1299, "payer": "carrier"}.items()
        ended = await system.answer(facts.Rejected)
        assert (ended["conclusion"], subtasks(ended)["refund"]["conclusion"]) == ("carrier", "no refund")
        assert refunds(system) == []


async def test_a_person_says_who_pays_when_nothing_names_a_party(in_process):
    async with in_process("disputes") as system:
        (ticket,) = (
            await system.run(like("dead-earbuds", "quick_refund", complaint="wrong_item", claimed_on="2026-03-08"))
        )["tickets"]
        assert ticket["subtask_id"] == "arbiter"


async def test_a_model_reads_only_its_own_order_and_cannot_write(in_process):
    def prying(request):
        if agent_of(request) != "order" or request.tool_replies:
            return script(request)
        return (ToolCall("get_order", {"order_id": "A1817"}), ToolCall("refund", {"amount": 1, "payer": "seller"}))

    async with in_process("disputes", {"strong": script, "small": prying}) as system:
        await system.run(like("stuck-kettle", "dispute"))
        assert "LAPTOP" not in json.dumps([request.body for request in system.requests])
        assert "refund" not in [call["name"] for call in system.calls() if call.get("status") == "done"]
        assert any(request.tool_replies for request in system.requests)


def test_a_planned_dispute_passes_through_every_role(planned):
    tasks, requests = planned
    assert {name: task["conclusion"] for name, task in tasks.items()} == MODEL_VERDICTS
    for task in tasks.values():
        assert {s["agent_type"]: s["state"] for s in task["subtasks"]} == dict.fromkeys(AGENTS, "SUCCEEDED")
    for_one_task = [("ExecutionPlan", "strong"), ("Verdict", "small"), ("Result", "strong")]
    for_one_task += [(name, "small") for name in AGENTS]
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
