"""Tool loops, and Python and HTTP tools."""

import json

import pytest

from planbus.testing import HttpError, ModelServer, ToolCall
from tests.support.backend import backend
from tests.support.engine import engine
from tests.support.packs import models, one_agent, result, task, traced, write_pack

PARAMETERS = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}
CODE = """
def look(order):
    trace(order)
    if order == "missing":
        raise ToolError("no such order")
    return {"order": order, "padding": "x" * 1000}
"""


def looker(server, folder, **agent):
    tools = {
        name: {"effect": "read", "parameters": PARAMETERS, "call": "agents:look"} for name in ("shop.look", "other")
    }
    return write_pack(
        folder, one_agent({"tools": ["shop.look"], **agent}, models=models(server, "a"), tools=tools), CODE
    )


def call(arguments):
    return lambda request: ToolCall(request.body["tools"][0]["function"]["name"], arguments)


async def test_a_model_gets_each_reply_and_each_refusal_back(tmp_path):
    with ModelServer({"a": [call({"order": "missing"}), call({"order": "A1"}), result()]}) as server:
        async with engine(looker(server, tmp_path)) as e:
            assert (await e.run(task()))["state"] == "SUCCEEDED"
            assert [(c["name"], c["status"]) for c in e.calls() if c["kind"] == "read"] == [
                ("shop.look", "refused"),
                ("shop.look", "done"),
            ]
    refusal, reply = server.requests[-1].tool_replies
    assert (refusal, reply["order"]) == ({"error": "no such order"}, "A1")


MALFORMED = {
    "not valid JSON": call('{"order": '),
    "must be a JSON object": call("[1]"),
    "is not of type": call({"order": 7}),
    "has no tool 'other'": ToolCall("other", {"order": "A1"}),
}


@pytest.mark.parametrize("problem", MALFORMED)
async def test_a_malformed_call_is_fed_back_and_a_second_in_a_row_goes_to_a_person(tmp_path, problem):
    with ModelServer({"a": MALFORMED[problem]}) as server:
        async with engine(looker(server, tmp_path)) as e:
            (ticket,) = (await e.run(task()))["tickets"]
    assert len(server.requests) == 2
    assert problem in server.requests[1].tool_replies[0]["error"]
    assert problem in ticket["reason"]
    assert traced(tmp_path) == []


async def test_the_tool_loop_is_bounded(tmp_path):
    with ModelServer({"a": ToolCall("shop.look", {"order": "A1"})}) as server:
        async with engine(looker(server, tmp_path, max_steps=3)) as e:
            assert "no tool call is left" in (await e.run(task()))["reason"]
    assert len(traced(tmp_path)) == 3


async def test_stored_bytes_grow_linearly_over_a_hundred_tool_calls(tmp_path):
    def script(request):
        wanted, made = request.input["data"]["calls"], len(request.tool_replies)
        return ToolCall("shop.look", {"order": f"A{made}"}) if made < wanted else result()

    with ModelServer(script) as server:
        async with engine(looker(server, tmp_path, max_steps=200, fields=["calls"])) as e:
            await e.run_all([task("short", calls=10), task("long", calls=100)])
            short, long = (len(json.dumps(e.history(name))) for name in ("short", "long"))
            assert len(e.calls("long")) == 201
    assert long < 10 * short


async def test_a_retry_resumes_from_the_recorded_calls(tmp_path):
    with ModelServer({"a": [call({"order": "A1"}), HttpError(500), result()]}) as server:
        async with engine(looker(server, tmp_path)) as e:
            outcome = await e.run(task())
            assert [c["status"] for c in e.calls()] == ["done", "done", "failed", "done"]
    assert (outcome["subtasks"][0]["attempts"], len(server.requests), traced(tmp_path)) == (2, 3, ["A1"])


CALLER = """
async def a(step):
    return Result("done", 1, output={"reply": await step.call_tool("t", **step.data["arguments"])})
"""


def http_pack(folder, **http):
    agent = {"call": "agents:a", "tools": ["t"], "fields": ["arguments"]}
    pack = one_agent(agent, tools={"t": {"effect": "read", "http": http}}, subtask={"max_retries": 0})
    return write_pack(folder, pack, CALLER)


async def test_an_argument_stays_in_its_own_part_of_the_url(tmp_path, monkeypatch):
    with backend() as shop:
        monkeypatch.setenv("SHOP_URL", shop.url)
        async with engine(http_pack(tmp_path, url="${SHOP_URL}/orders/{id}/scans?mode=safe")) as e:
            await e.run(task("odd", arguments={"id": "x/a b?x=${HOME}#", "q": "1&admin=1"}))
            refused = await e.run_all(
                [task("up", arguments={"id": "../a"}), task("set", arguments={"id": 1, "mode": 2})]
            )
    assert [seen.path for seen in shop.seen] == [
        "/orders/x%2Fa%20b%3Fx%3D%24%7BHOME%7D%23/scans?mode=safe&q=1%26admin%3D1"
    ]
    assert [outcome["state"] for outcome in refused] == ["FAILED", "FAILED"]


@pytest.mark.parametrize("status", [200, 401, 500])
async def test_a_secret_that_a_server_echoes_reaches_no_topic(tmp_path, monkeypatch, status):
    monkeypatch.setenv("SHOP_PASS", 'sk-"very"-secret-value')
    with backend(lambda seen: (status, {}, {"got": seen.headers["Authorization"]})) as shop:
        async with engine(http_pack(tmp_path, url=shop.url, headers={"Authorization": "Bearer ${SHOP_PASS}"})) as e:
            outcome = await e.run(task(arguments={}))
    assert shop.seen[0].headers["Authorization"] == 'Bearer sk-"very"-secret-value'
    assert "${SHOP_PASS}" in json.dumps(outcome)
    assert not any(b"secret-value" in file.read_bytes() for file in (tmp_path / "data").iterdir())


async def test_a_reply_past_the_limit_is_a_small_clear_failure(tmp_path):
    with backend(lambda seen: "x" * 3_000_000) as shop:
        async with engine(http_pack(tmp_path, url=shop.url)) as e:
            assert "its reply is larger than" in (await e.run(task(arguments={})))["reason"]
