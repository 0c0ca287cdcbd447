from itertools import count

import pytest

from planbus.core import facts
from planbus.testing import ToolCall
from planbus_packs.ads import reading
from planbus_packs.ads.intents import intent_of

IDS = count()


def turn(message, user="ann", task_type="ads", history=()):
    context = {"message": message, "user": user, "history": [{"message": m, "answer": "Done."} for m in history]}
    return {"task_id": f"t{next(IDS)}", "task_type": task_type, "context": context}


def rows(view):
    return view["output"]["cards"][-1]["data"]


def model(request):
    given = request.input
    message = given["data"]["message"]
    if request.tool_replies:
        return f"Available: {request.tool_replies[0]['data']['available']}"
    if "产品线" in message:
        start, end = given["dates"]["上个月"].split("..")
        return ToolCall("report", {"start": start, "end": end, "by": "product_line"})
    if "balance" in message:
        return ToolCall("balance")
    if "Pause" in message:
        return ToolCall("edit_campaign", {"campaign": "Spring sale", "status": "paused"})
    return "Within three working days [1]." if "invoice" in message else "HANDOVER"


async def test_a_model_reports_cites_hands_over_and_writes_only_after_confirmation(on_kafka):
    async with on_kafka("ads", model) as system:
        messages = ["上个月按产品线的报表", "How do I get an invoice?", "Design me a logo", "Pause Spring sale"]
        report, invoice, logo, pause = await system.run_all([turn(message) for message in messages])
        assert {row["product_line"] for row in rows(report)} == {"搜索", "信息流", "视频"}
        assert invoice["output"]["citations"][0]["heading"] == "How do I get an invoice?"
        assert logo["tickets"][0]["kind"] == "handover"
        assert pause["tickets"][0]["write"]["arguments"]["account"] == "ann"
        assert system.rows("ads", "SELECT * FROM campaigns WHERE account = 'ann'") == []

        assert rows(await system.answer(facts.Approved, pause["task_id"]))[0]["status"] == "paused"
        balances = await system.run_all([turn("My balance?", user) for user in ("ann", "bob")])
        assert [view["output"]["text"] for view in balances] == ["Available: 5100.0", "Available: 4300.0"]
    offered = [[tool["function"] for tool in request.body["tools"]] for request in system.requests]
    assert max(map(len, offered)) < len(system.pack.tools)
    assert not any("account" in tool["parameters"]["properties"] for tools in offered for tool in tools)


async def test_with_no_model_the_chat_goes_on_by_rules_and_says_so(in_process):
    async with in_process("ads", env={"STRONG_MODEL": ""}) as system:

        async def says(message, **more):
            return (await system.run(turn(message, **more)))["output"]["text"]

        async def confirmed(message, kind=facts.Approved):
            waiting = await system.run(turn(message, history=["你好"]))
            return (await system.answer(kind, waiting["task_id"]))["output"]["text"]

        assert "No model is answering" in await says("Hello")
        (form,) = (await system.run(turn("新建一个信息流计划")))["output"]["cards"]
        assert (form["component"], form["data"][0]["product_line"]) == ("form", "信息流")
        filled = "创建: 新计划\n名称: 春节视频\n产品线: 信息流\n日预算: {}\n出价: 0.5"
        assert await confirmed(filled.format(300), facts.Rejected) == "好的，没有做任何修改。"
        assert "可用余额不足" in await confirmed(filled.format(9000))
        assert "已创建" in await confirmed(filled.format(300))
        assert "不能与已有计划重复" in await confirmed(filled.format(200))
        made = system.rows("ads", "SELECT account, name, product_line, daily_budget, bid FROM campaigns WHERE id > 106")
        assert [list(row.values()) for row in made] == [["ann", "春节视频", "feed", 300, 0.5]]
        assert "available balance is ¥4,000.00" in await says("What is my balance?")

        reasons = {
            "Why didn't WELCOME100 apply?": "already used",
            "coupon summer200?": "expired on",
            "Can I use LAUNCH500?": "starts only on",
            "Can I use VIDEO150 on Brand words?": "only for video campaigns",
            "Can I use VIDEO150?": "usable until",
            "FEED300 为什么用不了": "信息流消耗满 ¥10,000",
            "Raise the budget of Spring sale by 100": "Name it and the new value",
            "Pause Spring sale tomorrow": "at once",
            "Spend with CTR over 3 today": "did not follow",
            "Spend last month excluding video": "did not follow",
            "秋季大促昨天的消耗": "没有完全看懂",
            "Clicks last summer": "did not follow",
            "Pause all campaigns except Spring sale": "one campaign at a time",
            "如果ROI低于2就暂停老客召回": "一次修改一个",
        }
        for message, reason in reasons.items():
            assert reason in await says(message, task_type="quick_ads")
        credited = await system.run(turn("What is ROI?", task_type="ads_basis"))
        assert credited["conclusion"] == "answered"
    assert not system.requests


@pytest.mark.parametrize(
    "message",
    ["Don't pause Spring sale", "How do I pause a campaign?", "Why did Spring sale stop?", "不要暂停老客召回"],
)
def test_a_question_or_a_denial_is_no_order(message):
    assert intent_of(message, dated=False) == "help"


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("budget to ¥1,500 and the bid to 0.8.", {"daily_budget": 1500, "bid": 0.8}),
        ("预算提高到1.5万", {"daily_budget": 15_000}),
        ("预算提高100", {}),
        ("cut the budget 10%", {}),
        ("budget -200", {}),
        ("budget from 800 to 1000", {}),
        ("increase the budget 200", {}),
        ("monthly budget to 9000", {}),
        ("预算改成1万5", {}),
    ],
)
def test_an_amount_is_set_only_when_it_is_stated_outright(text, settings):
    assert reading.settings_in(text) == settings
