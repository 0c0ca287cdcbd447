"""An agent with many tools is offered the few that match."""

import asyncio

from planbus.testing import Embedder, HttpError, ModelServer, ToolCall
from tests.support.commands import write_lines
from tests.support.engine import engine
from tests.support.packs import models, one_agent, result, task, write_pack
from tests.tools.commands import tools

DESCRIPTIONS = {
    "whoami": "Names the caller.",
    "weather.forecast": "Gives the forecast for a city.",
    "getBalance": "Reads an account.",
    "coupons": "查询优惠券为什么不能使用",
    "refund": "Refunds an order.",
    "refund_all": "Refunds every order at once.",
}
TOOLS = {name: {"description": text, "effect": "read", "call": "agents:ok"} for name, text in DESCRIPTIONS.items()}
TOOLS["weather.forecast"] |= {"examples": ["Will it rain tomorrow?"]}
TOOLS["coupons"] |= {"parameters": {"properties": {"code": {"description": "As printed on the voucher"}}}}
OWN = [name for name in TOOLS if name != "refund_all"]


def pack_of(folder, server=None, **recall):
    served = models(server, "a", "embed") if server else {"a": {"model": "a"}}
    pack = one_agent({"tools": OWN, "fields": ["message"]}, models=served, tools=TOOLS, tool_recall=recall)
    return write_pack(folder, pack, "def ok():\n    trace('called')\n")


def offered(request):
    return [tool["function"]["name"] for tool in request.body["tools"]]


def test_a_tool_is_found_by_its_name_its_description_its_arguments_its_examples_and_synonyms(tmp_path):
    wanted = {
        "my balance": "getBalance",
        "优惠券用不了": "coupons",
        "is rain likely": "weather.forecast",
        "money back": "refund",
        "my voucher": "coupons",
    }
    queries = write_lines(tmp_path / "queries.jsonl", [{"id": text, "text": text} for text in wanted])
    folder = pack_of(tmp_path, synonyms={"refund": ["money back"]})
    found = tools("search", folder, "--queries", queries, "--top", 1, "--agent", "a")
    assert {row["id"]: hit["id"] for row in found for hit in row["hits"]} == wanted


async def test_recall_offers_what_search_shows_and_never_a_tool_that_the_agent_lacks(tmp_path):
    message = "refund every order at once"
    with ModelServer({"a": [ToolCall("refund_all"), result()]}) as server:
        folder = pack_of(tmp_path, server, top_k=2, always=["whoami", "refund_all"])
        async with engine(folder) as e:
            await e.run(task(message=message))
            await e.run(task("vague", message="yes"))
            assert not [call for call in e.calls() if call["kind"] == "read"]
    first, second, vague = server.requests
    assert offered(first) == offered(second) == ["refund", "whoami"]
    assert "has no tool 'refund_all'" in second.tool_replies[0]["error"]
    assert offered(vague) == ["whoami", "weather_forecast"]
    (shown,) = await asyncio.to_thread(tools, "search", folder, message, "--agent", "a")
    assert [hit["id"] for hit in shown["hits"]] == offered(first)


async def test_a_command_that_runs_again_takes_its_tools_from_the_record(tmp_path):
    def vector(text):
        return [1.0, 0.0] if text == "help" or "Reads an account" in text else [0.0, 1.0]

    with ModelServer({"embed": Embedder(vector), "a": [HttpError(500), result()]}) as server:
        async with engine(pack_of(tmp_path, server, top_k=1, embedder={"model": "embed"})) as e:
            assert (await e.run(task(message="help")))["subtasks"][0]["attempts"] == 2
            recalls = [call for call in e.calls() if call["name"] == "tools"]
    assert [offered(request) for request in server.requests_to("a")] == [["getBalance"]] * 2
    assert [call["output"] for call in recalls] == [["getBalance"]]
