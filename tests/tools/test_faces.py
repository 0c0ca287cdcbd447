"""A model's call on its way to the back end, and the answer on its way back."""

import json

import pytest

from planbus.core import facts
from planbus.core.pack import Pack
from planbus.testing import ModelServer, ToolCall
from planbus.tools.trial import try_tool
from tests.support.backend import backend
from tests.support.engine import engine
from tests.support.packs import models, one_agent, plan, result, step, task, write_pack

ROWS = [{"name": "Spring", "cost": 1250}]
SHAPE = {"success": "code == 0", "data": "data.rows", "error": "message"}


def ads(seen):
    return {"code": 7, "message": "no such day"} if "never" in seen.path else {"code": 0, "data": {"rows": ROWS}}


def report(shop, **more):
    return {
        "parameters": {"properties": {"day": {"type": "string"}}, "additionalProperties": True},
        "effect": "read",
        "bind": {"account": "context.account"},
        "http": {"url": shop.url + "/accounts/{account}/report", "query": {"date": "{day}"}},
        "reply": SHAPE,
    } | more


def asks_as_told(request):
    """Makes the call that the task names, and then answers."""
    return result() if request.tool_replies else ToolCall(*request.input["data"]["call"])


def pack_of(folder, server, tools, **more):
    agent = {"tools": list(tools), "fields": ["account", "call"]}
    return write_pack(folder, one_agent(agent, models=models(server, "a"), tools=tools, **more))


def replies(server):
    return [reply for request in server.requests for reply in request.tool_replies]


async def test_a_result_goes_back_to_the_model_or_out_as_it_is_or_with_its_component(tmp_path):
    with backend(ads) as shop, ModelServer(asks_as_told) as server:
        tools = {
            "explained": report(shop, result_prompt="cost is in cents"),
            "raw": report(shop, returns="raw"),
            "drawn": report(shop, component="table"),
            "both": report(shop, component="chart", returns="model"),
        }
        async with engine(pack_of(tmp_path, server, tools)) as e:
            out = {name: (await e.run(task(name, account="7", call=[name, {}])))["output"] for name in tools}
            asked = {name: sum(call["kind"] == "model" for call in e.calls(name)) for name in tools}
    assert asked == {"explained": 2, "raw": 1, "drawn": 1, "both": 2}
    assert replies(server) == [{"how_to_read": "cost is in cents", "data": ROWS}, ROWS]
    assert out["raw"]["data"] == ROWS
    cards = {name: [(card["component"], card["data"]) for card in out[name].get("cards", ())] for name in tools}
    assert cards == {"explained": [], "raw": [], "drawn": [("table", ROWS)], "both": [("chart", ROWS)]}


async def test_a_bound_value_comes_from_the_context_and_a_model_can_neither_see_its_slot_nor_set_it(tmp_path):
    tried = [{"account": "8"}, {"ACCOUNT": "8"}, {"account": "7", "day": "mon"}, {"day": "never"}]
    with backend(ads) as shop, ModelServer(asks_as_told) as server:
        async with engine(pack_of(tmp_path, server, {"t": report(shop)})) as e:
            for number, arguments in enumerate(tried):
                await e.run(task(str(number), account="7", call=["t", arguments]))
            nobody = await e.run(task("nobody", call=["t", {}]))
    assert [seen.path for seen in shop.seen] == ["/accounts/7/report?date=mon", "/accounts/7/report?date=never"]
    assert "account" not in json.dumps(server.requests[0].body["tools"])
    first, second, data, refusal = replies(server)
    assert all("cannot be set" in reply["error"] for reply in (first, second))
    assert (data, refusal) == (ROWS, {"error": "no such day"})
    assert (nobody["state"], "needs context.account" in nobody["reason"]) == ("FAILED", True)


async def test_a_planner_cannot_set_a_bound_value(tmp_path):
    plans = [plan(step("a", input_data={"account": "8"})), plan(step("a")), result()]
    with backend(ads) as shop, ModelServer({"planner": plans, "a": asks_as_told}) as server:
        agents = {"a": {"model": "a", "tools": ["t"], "fields": ["account", "call"]}}
        pack = {"models": models(server, "planner", "a"), "agents": agents, "tasks": {"job": {}}}
        async with engine(write_pack(tmp_path, pack | {"tools": {"t": report(shop)}})) as e:
            await e.run(task(account="7", call=["t", {}]))
    assert [seen.path for seen in shop.seen] == ["/accounts/7/report"]


async def test_a_person_approves_a_write_with_its_bound_values_and_rules_on_a_reply_that_says_nothing(tmp_path):
    with backend(lambda seen: "<html>Gateway busy</html>") as shop, ModelServer(asks_as_told) as server:
        tools = {"t": report(shop, effect="write")}
        async with engine(pack_of(tmp_path, server, tools, job={"approval": "each_write"})) as e:
            (ticket,) = (await e.run(task(account="7", call=["t", {"day": "mon"}])))["tickets"]
            assert (ticket["write"]["arguments"], shop.seen) == ({"account": "7", "day": "mon"}, [])
            (ticket,) = (await e.answer(facts.Approved))["tickets"]
    assert (ticket["kind"], len(shop.seen)) == ("unknown_write", 1)


async def trial(tmp_path, tool, **options):
    return await try_tool(Pack(name="p", tools={"t": tool}), tmp_path, "t", {}, {"account": "7"}, **options)


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ((403, {}, {"message": "not yours", "trace": "noise"}), "HTTP 403: not yours"),
        ({"code": 1}, 'it did not succeed: {"code":1}'),
        ({"code": 0, "data": "x" * 200}, "its reply is larger than 100 bytes; ask for less"),
        ((302, {"Location": "/elsewhere"}, None), "HTTP 302: null"),
    ],
)
async def test_a_reply_that_is_no_success_gives_its_own_reason(tmp_path, answer, problem):
    with backend(lambda seen: answer) as shop:
        found = await trial(tmp_path, report(shop, reply=SHAPE | {"max_bytes": 100}))
    assert (found["ok"], found["error"], len(shop.seen)) == (False, problem, 1)


async def test_a_slow_back_end_is_cut_off(tmp_path):
    with backend(lambda seen: shop.release.wait()) as shop:
        assert (await trial(tmp_path, report(shop, timeout_seconds=0.05)))["error"] == "no reply in 0.05 seconds"


async def test_a_test_call_shows_no_secret_and_sends_a_write_only_when_told(tmp_path, monkeypatch):
    monkeypatch.setenv("ADS_KEY", "a-very-secret-value")
    with backend(lambda seen: seen.body) as shop:
        tool = {"http": {"method": "POST", "url": shop.url, "body": {"key": "${ADS_KEY}"}}}
        held, sent = await trial(tmp_path, tool), await trial(tmp_path, tool, write=True)
    assert [seen.body for seen in shop.seen] == [{"key": "a-very-secret-value"}]
    assert (held["sent"], sent["sent"], sent["data"]) == (False, True, {"key": "${ADS_KEY}"})
    assert "secret-value" not in json.dumps([held, sent])
