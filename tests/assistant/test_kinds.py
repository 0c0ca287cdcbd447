"""A workflow's nodes are agents: a retrieval, a tool call, an expression, a person and a model."""

import pytest

from planbus.core import facts
from planbus.core.plans import Result
from planbus.pack.loading import PackError, load_pack
from planbus.testing import ModelServer
from tests.assistant.support import ORDERS, TALKER, desk, turn
from tests.support.commands import planbus
from tests.support.engine import engine
from tests.support.packs import result, step, task, traced


def flow(*steps):
    return {"playbook": list(steps)}


async def test_a_playbook_of_nodes_needs_no_code_and_no_model(tmp_path):
    agents = {
        "fetch": {"tool": "orders", "fields": ["order"], "arguments": {"id": "{{ context.order }}"}},
        "count": {"expression": "size(results.fetch.output.data) > 0 ? 'some' : 'none'"},
        "clerk": {"person": {"conclusions": ["pay", "keep"]}, "fields": ["order"]},
    }
    job = flow(
        step("fetch"),
        step("count", after=["fetch"], when="results.fetch.conclusion == 'done'"),
        step("clerk", after=["count"]),
    )
    pack = desk(tmp_path, {"expression": "1"}, agents=agents, tools={"orders": ORDERS}, job=job, chat=None)
    async with engine(pack) as e:
        found, gone = await e.run_all([task(order="A1", card="4111"), task("gone", order="gone")])
        assert (gone["conclusion"], gone["reason"]) == ("refused", "no such order")
        (ticket,) = found["tickets"]
        assert (ticket["kind"], ticket["input"], ticket["conclusions"]) == (
            "question",
            {"order": "A1"},
            ["pay", "keep"],
        )
        assert ticket["findings"]["count"]["conclusion"] == "some"
        assert (await e.answer(facts.Resolved, how="answer", result=Result("pay", 1)))["conclusion"] == "pay"
    assert sorted(traced(tmp_path)) == ["orders {'id': 'A1'}", "orders {'id': 'gone'}"]
    planbus("audit", "export", "--data", tmp_path / "data", "-o", tmp_path / "history.jsonl")
    planbus("audit", "verify", tmp_path / "history.jsonl", "--data", tmp_path / "data")


async def test_a_model_cites_what_a_retrieval_before_it_found(tmp_path):
    agents = {"find": {"retrieve": [{"base": "help", "top_k": 1}], "fields": ["message"]}}
    with ModelServer({"m": "Five days [1]."}) as server:
        async with engine(
            desk(tmp_path, TALKER, server, agents=agents, job=flow(step("find"), step("a", after=["find"])))
        ) as e:
            found, lost = await e.run_all([turn("How many days does a refund take?"), turn("Zebras?", "lost")])
    assert [citation["document"] for citation in found["output"]["citations"]] == ["refunds"]
    assert (lost["tickets"][0]["kind"], len(server.requests)) == ("handover", 1)


async def test_a_model_has_its_own_prompts_conclusions_and_output(tmp_path):
    agent = {
        "prompt": "You grade parcels.",
        "user_prompt": "Grade {{ context.parcel }}.",
        "fields": ["parcel"],
        "conclusions": ["whole", "broken"],
        "output": {"type": "object", "required": ["dents"]},
    }
    answers = {
        "P1": [result("maybe", output={"dents": 1}), result("Broken.", output={"dents": 1})],
        "P2": [result("whole"), result("whole", output={"dents": 0})],
    }
    with ModelServer(lambda request: answers[request.messages[1]["content"][6:8]].pop(0)) as server:
        async with engine(desk(tmp_path, agent, server, chat=None)) as e:
            first, second = await e.run_all([task(parcel="P1"), task("u", parcel="P2")])
    assert [(t["conclusion"], t["output"]) for t in (first, second)] == [
        ("broken", {"dents": 1}),
        ("whole", {"dents": 0}),
    ]
    assert server.requests[0].messages[0]["content"].startswith("You grade parcels.")
    assert {request.messages[1]["content"] for request in server.requests} == {"Grade P1.", "Grade P2."}


async def test_a_model_is_told_the_tasks_own_day_and_what_its_dates_mean(tmp_path):
    code = "async def a(step):\n    return Result(str(step.dates('昨天')[0].start), 1, [str(step.today)])"
    agents = {"clock": {"call": "agents:a"}}
    job = flow(step("a"), step("clock"))
    with ModelServer({"m": "Fine."}) as server:
        pack = desk(tmp_path, TALKER, server, code, agents=agents, job=job, dates={"time_zone": "Pacific/Kiritimati"})
        async with engine(pack) as e:
            ended = await e.run(turn("What did I spend yesterday?"))
    (request,) = server.requests
    assert f" {ended['evidence'][0]} (Pacific/Kiritimati)" in request.messages[0]["content"]
    assert request.input["dates"] == {"yesterday": ended["conclusion"]}


@pytest.mark.parametrize(
    ("agent", "problem"),
    [
        ({"expression": "1", "person": {}}, "give either `expression` or `person`, not both"),
        ({"expression": "1", "prompt": "Add."}, "this is for model agents, and this one's kind is expression"),
        ({"expression": "context.card"}, "it refers to context.card; add 'card' here"),
        ({"retrieve": [{"base": "hlep"}]}, "did you mean 'help'"),
        ({"call": "agents:agree", "memory": "read"}, "add it to the agent's `fields`"),
        ({"call": "agents:agree", "required_tools": ["orders"]}, "not in this agent's tools"),
    ],
)
def test_a_mistake_in_an_agent_names_its_remedy(tmp_path, agent, problem):
    with pytest.raises(PackError) as raised:
        load_pack(desk(tmp_path, agent))
    assert problem in str(raised.value)
