"""An answer rests on a passage or a tool's reply, or a person gives it."""

import random

from planbus.core import facts
from planbus.core.plans import Result
from planbus.knowledge.hits import Hit
from planbus.testing import ModelServer, ToolCall
from planbus_services.agent.citing import Citations
from tests.assistant.support import KNOWS, ORDERS, TALKER, desk, turn
from tests.support.engine import engine
from tests.support.packs import result, task, traced

REFUND = "How many days does a refund take?"
LOOK = ToolCall("orders", {"id": "A1"})


async def test_an_answer_cites_its_passages_in_order_of_use(tmp_path):
    with ModelServer({"m": "It is free [2], and takes five days [1]."}) as server:
        async with engine(desk(tmp_path, TALKER | {"knowledge": [{"base": "help", "min_score": 0}]}, server)) as e:
            ended = await e.run(turn(REFUND))
            assert [call["kind"] for call in e.calls()] == ["lookup", "model"]
    assert (ended["conclusion"], ended["output"]["text"]) == ("answered", "It is free [1], and takes five days [2].")
    assert [citation["document"] for citation in ended["output"]["citations"]] == ["post", "refunds"]
    offered = server.requests[0].input["knowledge"][0]
    assert (offered["from"], offered["heading"], offered["data"]) == ("refunds", "Refunds", {"team": "billing"})


async def test_an_answer_with_no_source_or_a_made_up_one_is_refused(tmp_path):
    with ModelServer({"m": ["A week.", "A week [7]."]}) as server:
        async with engine(desk(tmp_path, TALKER | KNOWS, server)) as e:
            (ticket,) = (await e.run(turn(REFUND)))["tickets"]
    assert "cites no passage" in server.requests[1].messages[-1]["content"]
    assert "there is no such passage" in ticket["reason"]


async def test_with_nothing_relevant_it_says_so_and_a_person_answers(tmp_path):
    with ModelServer({}) as server:
        async with engine(desk(tmp_path, TALKER | KNOWS, server)) as e:
            (ticket,) = (await e.run(turn("斑马吃什么？")))["tickets"]
            assert (ticket["kind"], ticket["input"]["message"]) == ("handover", "斑马吃什么？")
            assert "转人工" in ticket["draft"]["output"]["text"]
            ended = await e.answer(facts.Resolved, how="answer", result=Result("吃草。", 1))
    assert (ended["conclusion"], ended["output"], server.requests) == ("handover", {"text": "吃草。"}, [])


async def test_a_model_or_a_visitor_can_ask_for_a_person(tmp_path):
    direct = turn(REFUND, "direct")
    direct["context"]["wants_person"] = True
    with ModelServer({"m": "HANDOVER"}) as server:
        async with engine(desk(tmp_path, TALKER | KNOWS, server)) as e:
            waiting = await e.run_all([turn(REFUND), direct])
    assert ([each["tickets"][0]["kind"] for each in waiting], len(server.requests)) == (["handover"] * 2, 1)


async def test_a_follow_up_has_the_set_number_of_turns_and_finds_its_subject_in_them(tmp_path):
    history = [{"message": "Hello", "answer": "Hi"}, {"message": REFUND, "answer": "Five [1]."}]
    with ModelServer({"m": "Yes [1]."}) as server:
        async with engine(desk(tmp_path, TALKER | KNOWS | {"history": 1}, server)) as e:
            ended = await e.run(turn("Really?", history=history))
    (request,) = server.requests
    assert [message["content"] for message in request.messages[1:-1]] == [REFUND, "Five ."]
    assert ("history" in request.input["data"], ended["output"]["citations"][0]["document"]) == (False, "refunds")


async def test_a_tools_reply_is_explained_to_the_model_or_returned_as_it_is_or_with_its_component(tmp_path):
    tools = {
        "explained": ORDERS | {"result_prompt": "`sent` means posted."},
        "raw": ORDERS | {"returns": "raw"},
        "drawn": ORDERS | {"component": {"type": "table", "fields": ["id", {"key": "state", "choices": ["sent"]}]}},
    }
    translations = {"zh": {"state": "状态", "sent": "已发货", "A1": "never"}}

    def script(request):
        return "Posted." if request.tool_replies else ToolCall(request.input["data"]["message"].split()[0])

    with ModelServer(script) as server:
        pack = desk(tmp_path, TALKER | {"tools": list(tools)}, server, tools=tools, translations=translations)
        async with engine(pack) as e:
            messages = [*tools, "drawn 我的订单"]
            explained, raw, drawn, chinese = (t["output"] for t in await e.run_all([turn(m, m) for m in messages]))
    rows = [{"id": "A1", "state": "sent"}]
    assert [reply for request in server.requests for reply in request.tool_replies] == [
        {"how_to_read": "`sent` means posted.", "data": rows}
    ]
    assert (explained, raw["data"], drawn["cards"][0]["data"]) == ({"text": "Posted."}, rows, rows)
    (card,) = chinese["cards"]
    assert (card["options"]["fields"][1]["label"], card["data"]) == ("状态", [{"id": "A1", "state": "已发货"}])


async def test_a_model_is_offered_the_tools_that_match_and_can_call_only_its_own(tmp_path):
    subjects = ["parcel", "invoice", "password", "voucher"]
    tools = {name: ORDERS | {"description": f"Finds a {name}."} for name in subjects}
    with ModelServer({"m": [ToolCall("voucher"), "Sorry."]}) as server:
        pack = desk(tmp_path, TALKER | {"tools": subjects[:3]}, server, tools=tools, tool_recall={"top_k": 1})
        async with engine(pack) as e:
            await e.run(turn("A voucher on my invoice"))
    assert [tool["function"]["name"] for tool in server.requests[0].body["tools"]] == ["invoice"]
    assert ("has no tool 'voucher'" in server.requests[1].tool_replies[0]["error"], traced(tmp_path)) == (True, [])


async def test_an_agent_that_invents_a_required_tools_output_is_sent_back_to_call_it(tmp_path):
    invented = result("sent", evidence=["orders says that A1 was sent"], output={"cards": [{"data": "made up"}]})
    answers = {"mends": [invented, LOOK, invented], "insists": [invented, invented]}
    agent = {"tools": ["orders"], "required_tools": ["orders"], "fields": ["who"]}
    with ModelServer(lambda request: answers[request.input["data"]["who"]].pop(0)) as server:
        async with engine(desk(tmp_path, agent, server, tools={"orders": ORDERS}, chat=None)) as e:
            mends, insists = await e.run_all([task(who, who=who) for who in answers])
            made = {who: [call["name"] for call in e.calls(who)] for who in answers}
    assert made == {"mends": ["m", "m", "orders", "m"], "insists": ["m", "m"]}
    assert (mends["conclusion"], mends["output"]) == ("sent", {})
    assert "it needs a reply from orders" in insists["tickets"][0]["reason"]


async def test_a_function_must_call_its_required_tools_too(tmp_path):
    agent = {"call": "agents:agree", "tools": ["orders"], "required_tools": ["orders"]}
    async with engine(desk(tmp_path, agent, tools={"orders": ORDERS}, chat=None)) as e:
        assert "no reply from its required tools: orders" in (await e.run(task()))["reason"]


def test_each_mark_still_points_at_its_passage_after_renumbering():
    dice = random.Random(3)
    passages = [Hit(str(n), "doc", "", "", 1) for n in range(1, 13)]
    for _ in range(200):
        used, citations = dice.choices(range(1, 13), k=dice.randint(1, 8)), Citations(passages)
        text = citations.take("`a[3]` " + " ".join(dice.choice(["[{}]", "【{}】"]).format(n) for n in used))
        code, *marks = text.split()
        assert (code, [int(citations.cited[int(mark[1:-1]) - 1]["id"]) for mark in marks]) == ("`a[3]`", used)
