"""A write happens once, or a person is asked."""

import pytest

from planbus.core import facts
from planbus.core.plans import Result
from planbus.errors import PlanbusError
from planbus.testing import ModelServer, ToolCall
from tests.support.backend import DROP, backend
from tests.support.engine import engine
from tests.support.packs import models, one_agent, result, step, task, traced, write_pack

CODE = """
async def a(step):
    reply = await step.call_tool("refund", amount=step.attempt if step.data.get("drift") else 5)
    if step.attempt < step.data.get("attempts", 1):
        raise RuntimeError("after the write")
    return Result("refunded", 1, output=reply)
"""


def refunder(folder, shop, job=None, method="POST", **tool):
    agent = {"call": "agents:a", "tools": ["refund"], "fields": ["attempts", "drift"]}
    tools = {"refund": {"http": {"method": method, "url": shop.url}, **tool}}
    return write_pack(folder, one_agent(agent, tools=tools, job=job), CODE)


def first_then_ok(reply):
    replies = [reply]
    return lambda seen: replies.pop() if replies else {"ok": True}


def keys(shop):
    return [seen.headers["Idempotency-Key"] for seen in shop.seen]


async def test_by_default_a_plan_that_can_write_waits_for_approval(tmp_path):
    with backend() as shop:
        async with engine(refunder(tmp_path, shop, {"approval": "on_write"})) as e:
            assert ((await e.run(task()))["state"], shop.seen) == ("WAITING_APPROVAL", [])
            assert (await e.answer(facts.Approved))["state"] == "SUCCEEDED"


async def test_an_agent_that_fails_after_its_write_is_retried_without_repeating_it(tmp_path):
    with backend() as shop:
        async with engine(refunder(tmp_path, shop)) as e:
            outcomes = await e.run_all([task("one", attempts=3), task("two")])
    assert [(o["output"], o["subtasks"][0]["attempts"]) for o in outcomes] == [({"ok": True}, 3), ({"ok": True}, 1)]
    assert len(keys(shop)) == len(set(keys(shop))) == 2


async def test_a_retry_that_writes_with_other_arguments_asks_a_person(tmp_path):
    with backend() as shop:
        async with engine(refunder(tmp_path, shop)) as e:
            (ticket,) = (await e.run(task(attempts=2, drift=True)))["tickets"]
    assert (ticket["write"]["arguments"], len(shop.seen)) == ({"amount": 2}, 1)


@pytest.mark.parametrize(("method", "reply"), [("POST", (500, {}, "oops")), ("POST", DROP), ("PUT", DROP)])
@pytest.mark.parametrize(("how", "sent", "output"), [("applied", 1, {"by": "hand"}), ("retry", 2, {"ok": True})])
async def test_an_unknown_result_goes_to_a_person(tmp_path, method, reply, how, sent, output):
    with backend(first_then_ok(reply)) as shop:
        async with engine(refunder(tmp_path, shop, method=method)) as e:
            (ticket,) = (await e.run(task()))["tickets"]
            assert (ticket["kind"], len(shop.seen)) == ("unknown_write", 1)
            ended = await e.answer(facts.Resolved, how=how, result=Result("applied", 1, output={"by": "hand"}))
    assert (ended["output"], keys(shop)) == (output, [ticket["subject"]] * sent)


@pytest.mark.parametrize(("reply", "idempotent"), [(DROP, True), ((503, {}, "not taken"), False)])
async def test_a_write_is_repeated_with_the_same_key_where_that_is_safe(tmp_path, reply, idempotent):
    with backend(first_then_ok(reply)) as shop:
        async with engine(refunder(tmp_path, shop, idempotent=idempotent)) as e:
            assert (await e.run(task()))["state"] == "SUCCEEDED"
    assert (len(keys(shop)), len(set(keys(shop)))) == (2, 1)


async def test_a_write_that_times_out_is_not_retried(tmp_path):
    with backend(lambda seen: shop.release.wait()) as shop:
        async with engine(refunder(tmp_path, shop, timeout_seconds=0.2)) as e:
            assert "no reply in 0.2 seconds" in (await e.run(task()))["tickets"][0]["reason"]
    assert len(shop.seen) == 1


def each_write(folder, shop, server):
    parameters = {"type": "object", "properties": {"amount": {"type": "number"}}}
    tools = {"refund": {"http": {"method": "POST", "url": shop.url}, "parameters": parameters}}
    pack = one_agent({"tools": ["refund"]}, tools=tools, models=models(server, "a"), job={"approval": "each_write"})
    return write_pack(folder, pack)


REFUND = ToolCall("refund", {"amount": 5})


async def test_an_approval_is_for_one_call_and_is_used_once(tmp_path):
    with backend() as shop, ModelServer({"a": [REFUND, REFUND, result()]}) as server:
        async with engine(each_write(tmp_path, shop, server)) as e:
            (first,) = (await e.run(task()))["tickets"]
            assert (first["write"], shop.seen) == ({"tool": "refund", "arguments": {"amount": 5}}, [])
            assert await e.client.caught_up("agent.test.a", patience=10)  # the wait holds no worker
            (second,) = (await e.answer(facts.Approved))["tickets"]
            for ticket_id in (first["ticket_id"], second["ticket_id"]):
                with pytest.raises(PlanbusError, match="refused"):
                    await e.desk.act(
                        await e.desk.task("t"), facts.Approved, ticket_id=ticket_id, subject=first["subject"]
                    )
            assert len(shop.seen) == 1
            assert (await e.answer(facts.Approved))["state"] == "SUCCEEDED"
    assert (len(shop.seen), len(server.requests)) == (2, 3)


async def test_a_rejected_write_is_not_put_to_a_person_again(tmp_path):
    with backend() as shop, ModelServer({"a": [REFUND, REFUND, result()]}) as server:
        async with engine(each_write(tmp_path, shop, server)) as e:
            await e.run(task())
            assert (await e.answer(facts.Rejected))["state"] == "SUCCEEDED"
    assert shop.seen == []
    assert ["a person rejected" in reply["error"] for reply in server.requests[-1].tool_replies] == [True, True]


async def test_retry_starts_a_linked_task_with_the_finished_work_and_the_writes(tmp_path):
    code = """
    async def first(step):
        trace("first")
        return Result("found", 1)

    def refund(idempotency_key):
        trace("refund")

    async def second(step):
        await step.call_tool("refund")
        if step.task_id == "t":
            raise RuntimeError("after the write")
        return Result(step.inputs["first"].conclusion, 1)
    """
    pack = {
        "agents": {"first": {"call": "agents:first"}, "second": {"call": "agents:second", "tools": ["refund"]}},
        "tools": {"refund": {"call": "agents:refund"}},
        "tasks": {
            "job": {"approval": "never", "playbook": [step("first"), step("second", after=["first"], max_retries=0)]}
        },
    }
    async with engine(write_pack(tmp_path, pack, code)) as e:
        assert (await e.run(task()))["state"] == "FAILED"
        (again,) = await e.wait(await e.desk.retry(await e.desk.task("t"), None))
        with pytest.raises(PlanbusError, match="has been retried as 't-retry-1'"):
            await e.desk.retry(await e.desk.task("t"), "another")
    assert (again["task_id"], again["retry_of"], again["conclusion"]) == ("t-retry-1", "t", "found")
    assert traced(tmp_path) == ["first", "refund"]
