"""Sub-agents written in Python."""

import json

import pytest

from planbus.core import facts
from tests.support.engine import engine, until
from tests.support.packs import one_agent, step, task, traced, write_pack


async def test_a_playbook_fans_out_over_an_earlier_result_and_joins(tmp_path):
    code = """
    async def order(step):
        return Result("listed", 1, output={"lines": [{"price": 2}, {"price": 5}], "shop": "north"})

    def price(step):
        return Result("priced", 1, output={"price": step.item["price"], "seen": [step.objective, step.data]})

    async def total(step):
        outputs = [item["output"] for item in step.inputs["price"].output["results"]]
        return Result(str(sum(output["price"] for output in outputs)), 1, output={"seen": outputs[1]["seen"]})
    """
    each = {"for_each": "results.order.output.lines", "objective": "Price {{ item.price }}"}
    playbook = [
        step("order"),
        step("price", after=["order"], **each, input_data={"shop": "{{ results.order.output.shop }}", "card": 1}),
        step("total", after=["price"], when="context.wanted && results.price.confidence > 0.5"),
    ]
    agents = {name: {"call": f"agents:{name}", "fields": ["shop"]} for name in ("order", "price", "total")}
    async with engine(write_pack(tmp_path, {"agents": agents, "tasks": {"job": {"playbook": playbook}}}, code)) as e:
        outcome = await e.run(task(wanted=True))
    assert (outcome["conclusion"], outcome["output"]) == ("7", {"seen": ["Price 5", {"shop": "north"}]})


async def test_plain_functions_block_nothing_and_can_call_tools(tmp_path):
    code = """
    import threading
    everyone = threading.Barrier(40, timeout=20)

    async def double(n):
        return n * 2

    def a(step):
        everyone.wait()
        return Result(str(step.call_tool("double", n=step.data["n"])), 1)
    """
    agent = {"call": "agents:a", "fields": ["n"], "tools": ["double"]}
    pack = one_agent(agent, tools={"double": {"effect": "read", "call": "agents:double"}})
    async with engine(write_pack(tmp_path, pack, code)) as e:
        outcomes = await e.run_all([task(str(n), n=n) for n in range(40)])
    assert [outcome["conclusion"] for outcome in outcomes] == [str(n * 2) for n in range(40)]


FAULTS = {
    "raise ValueError('x' * 9_000_000)": ("ValueError: xxx", 2),
    "raise SystemExit(3)": ("SystemExit", 2),
    "raise asyncio.CancelledError": ("the agent was cancelled", 2),
    "await asyncio.sleep(60)": ("timeout of 0.2 seconds", 2),
    "await step.call_tool('secret')": ("has no tool 'secret'", 2),
    "return None": ("must return a Result", 1),
    "return Result('x', 7)": ("confidence", 1),
    "return Result('x', 1, output={'f': open})": ("only JSON values", 1),
    "return Result('x' * 9_000_000, 1)": ("the limit is 524288", 1),
}


@pytest.mark.parametrize("body", FAULTS)
async def test_a_faulty_agent_ends_its_task_with_a_small_clear_failure(tmp_path, body):
    tools = {"secret": {"call": "agents:trace"}}
    pack = one_agent({"call": "agents:a"}, tools=tools, subtask={"max_retries": 1, "timeout_seconds": 0.2})
    async with engine(write_pack(tmp_path, pack, f"async def a(step):\n    {body}")) as e:
        outcome = await e.run(task())
    reason, attempts = FAULTS[body]
    assert (outcome["state"], outcome["subtasks"][0]["attempts"]) == ("FAILED", attempts)
    assert reason in outcome["reason"]
    assert len(json.dumps(outcome)) < 5000


async def test_time_in_the_queue_does_not_count_toward_the_timeout(tmp_path):
    code = "async def a(step):\n    await asyncio.sleep(0.1)\n    return Result('done', 1)"
    pack = one_agent({"call": "agents:a", "concurrency": 1}, subtask={"timeout_seconds": 1, "max_retries": 0})
    async with engine(write_pack(tmp_path, pack, code)) as e:
        assert {outcome["state"] for outcome in await e.run_all([task(str(n)) for n in range(20)])} == {"SUCCEEDED"}


async def test_a_failure_keeps_the_result_of_a_sibling_that_was_still_running(tmp_path):
    code = """
    async def slow(step):
        await asyncio.sleep(1)
        return Result("kept", 1)

    async def broken(step):
        await asyncio.sleep(0.1)
        raise ValueError("no")
    """
    agents = {name: {"call": f"agents:{name}"} for name in ("slow", "broken")}
    playbook = [step("slow"), step("broken", max_retries=0)]
    async with engine(write_pack(tmp_path, {"agents": agents, "tasks": {"job": {"playbook": playbook}}}, code)) as e:
        outcome = await e.run(task())
    assert outcome["state"] == "FAILED"
    assert [(s["state"], s["conclusion"]) for s in outcome["subtasks"]] == [("SUCCEEDED", "kept"), ("FAILED", None)]


LOOPING = """
async def tick(pause):
    trace("tick")
    await asyncio.sleep(pause)

async def a(step):
    while True:
        try:
            await step.call_tool("tick", pause=step.data["pause"])
        except Exception:
            pass
"""


def looping(folder, effect, **job):
    agent = {"call": "agents:a", "tools": ["tick"], "fields": ["pause"], "concurrency": 1}
    return write_pack(
        folder, one_agent(agent, tools={"tick": {"effect": effect, "call": "agents:tick"}}, job=job), LOOPING
    )


async def test_after_a_cancel_no_new_call_starts_whether_the_command_runs_or_is_queued(tmp_path):
    async with engine(looping(tmp_path, "read")) as e:
        await e.submit(task("running", pause=0.05), task("queued", pause=0.05))
        await until(lambda: traced(tmp_path) and e.view("queued"))
        outcomes = [await e.cancel("queued"), await e.cancel("running")]
        await e.client.caught_up("agent.test.a")
        assert (len(e.calls("running")), e.calls("queued")) == (len(traced(tmp_path)), [])
    assert [(o["state"], o["subtasks"][0]["state"]) for o in outcomes] == [("TERMINATED", "TERMINATED")] * 2


async def test_a_deadline_during_a_write_waits_a_bounded_time_and_records_it_as_unknown(tmp_path):
    async with engine(looping(tmp_path, "write", deadline_seconds=1)) as e:
        outcome = await e.run(task(pause=60))
    assert (outcome["state"], outcome["reason"]) == ("FAILED", "the task passed its deadline of 1 seconds")
    assert [write["tool"] for write in outcome["unknown_writes"]] == ["tick"]


async def test_editing_a_running_subtask_stops_it_and_runs_the_new_one(tmp_path):
    code = """
    async def a(step):
        trace(step.objective)
        await asyncio.sleep(60 if step.objective == "a" else 0)
        return Result(step.objective, 1)
    """
    async with engine(write_pack(tmp_path, one_agent({"call": "agents:a"}), code)) as e:
        await e.submit(task())
        await until(lambda: traced(tmp_path))
        before = await e.desk.task("t")
        changed = facts.SubTask("a", "a", "edited")
        await e.desk.act(before, facts.Edited, plan_hash=before.plan_hash, put=[changed])
        assert (await e.wait("t"))[0]["conclusion"] == "edited"
