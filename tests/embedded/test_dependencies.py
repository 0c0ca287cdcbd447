"""Slow, full and failing models and tools, and budgets."""

import time

import pytest

from planbus.pack.loading import load_pack
from planbus.testing import HttpError, ModelServer, ToolCall
from tests.support.backend import backend
from tests.support.engine import engine, until
from tests.support.packs import models, one_agent, result, step, task, write_pack

CODE = """
async def a(step):
    return Result(await step.call_tool("main"), 1)

def spare():
    return "spare"
"""


def caller(folder, shop, agent=None, job=None, subtask=None, **tool):
    tools = {
        "main": {"effect": "read", "http": {"url": shop.url}, **tool},
        "spare": {"effect": "read", "call": "agents:spare"},
    }
    agent = {"call": "agents:a", "tools": ["main"], **(agent or {})}
    pack = one_agent(agent, tools=tools, agents={"b": {"call": "agents:agree"}}, job=job, subtask=subtask)
    return write_pack(folder, pack, CODE)


FALLBACKS = {
    "tool": ({"fallback": "spare"}, ("SUCCEEDED", "spare")),
    "agent": ({"agent": {"fallback": "b"}}, ("SUCCEEDED", "carrier")),
    "strategy": ({"job": {"outage_wait_seconds": 0, "fallback_strategy": "human"}}, ("WAITING_APPROVAL", None)),
}


@pytest.mark.parametrize("kind", FALLBACKS)
async def test_a_hanging_tool_gets_a_tenth_of_the_blind_retries_and_its_tasks_take_the_fallback(tmp_path, kind):
    settings, expected = FALLBACKS[kind]
    with backend(lambda seen: shop.release.wait()) as shop:
        async with engine(caller(tmp_path, shop, timeout_seconds=0.5, **settings)) as e:
            outcomes = await e.run_all([task(str(n)) for n in range(150)])
    assert {(outcome["state"], outcome["conclusion"]) for outcome in outcomes} == {expected}
    assert len(shop.seen) <= 150 * 3 / 10


async def test_tasks_wait_for_a_dependency_and_go_on_when_a_probe_finds_it_back(tmp_path):
    with backend(lambda seen: (500, {}, "down")) as shop:
        async with engine(caller(tmp_path, shop)) as e:
            await e.submit(*(task(str(n)) for n in range(30)))
            await until(lambda: len(e.trail.latest("WAITING_DEPENDENCY")) == 30)
            shop.answer = lambda seen: "back"
            assert {outcome["conclusion"] for outcome in await e.wait(*map(str, range(30)))} == {"back"}


async def test_a_model_falls_back_once_its_retries_are_spent_and_only_one_layer_retries(tmp_path):
    with ModelServer({"main": HttpError(500), "spare": result()}) as server:
        entries = models(server, "main", fallback="spare") | models(server, "spare")
        async with engine(write_pack(tmp_path, one_agent({}, models=entries, subtask={"max_retries": 1}))) as e:
            assert (await e.run(task()))["state"] == "SUCCEEDED"
    assert [request.model for request in server.requests] == ["main", "main", "spare"]


async def test_a_retry_honours_retry_after(tmp_path):
    with ModelServer({"a": [HttpError(429, headers={"Retry-After": "2"}), result()]}) as server:
        async with engine(write_pack(tmp_path, one_agent({}, models=models(server, "a")))) as e:
            await e.run(task())
            first, second = e.calls()
    assert second["at"] - first["at"] >= 2000


async def test_waiting_for_a_rate_limit_does_not_use_up_the_timeout(tmp_path):
    with backend(lambda seen: "ok") as shop:
        pack = caller(tmp_path, shop, rate_per_second=10, subtask={"timeout_seconds": 1, "max_retries": 0})
        async with engine(pack) as e:
            outcomes = await e.run_all([task(str(n)) for n in range(25)])
            moments = sorted(e.calls(str(n))[0]["at"] for n in range(25))
    assert {outcome["state"] for outcome in outcomes} == {"SUCCEEDED"}
    assert moments[-1] - moments[0] >= 2000


def spender(folder, server, **job):
    pack = {
        "models": models(server, "a", price={"input": 1000, "output": 1000}, max_tokens=50),
        "agents": {"a": {"tools": ["spare"], "max_steps": 1000}},
        "tools": {"spare": {"effect": "read", "call": "agents:spare"}},
        "tasks": {"job": {"playbook": [step(f"s{n}", "a") for n in range(5)], **job}},
    }
    return write_pack(folder, pack, CODE)


def endless(request):
    time.sleep(0.01)
    return ToolCall("spare")


@pytest.mark.parametrize("budget", [{"tokens": 5000}, {"cost": 5}])
async def test_parallel_agents_share_the_tasks_budget_and_stay_inside_it(tmp_path, budget):
    with ModelServer(endless) as server:
        async with engine(spender(tmp_path, server, budget=budget)) as e:
            outcome = await e.run(task())
    assert outcome["state"] == "FAILED"
    assert outcome["reason"].startswith("the task's")
    assert outcome["reason"].endswith("is spent")
    assert 3500 < outcome["usage"]["input_tokens"] + outcome["usage"]["output_tokens"] <= 5000


async def test_a_spaces_daily_budget_spans_its_tasks(tmp_path):
    with ModelServer({"a": result()}) as server:
        async with engine(spender(tmp_path, server), daily_tokens=1500) as e:
            outcomes = [await e.run(task(str(n))) for n in range(4)]
    assert outcomes[0]["state"] == "SUCCEEDED"
    assert outcomes[-1]["reason"] == "the space's daily budget of 1500 tokens is spent"
    assert sum(o["usage"]["input_tokens"] + o["usage"]["output_tokens"] for o in outcomes) <= 1500


async def test_a_broken_endpoint_of_one_revision_does_not_stall_another_that_uses_the_same_name(tmp_path):
    with backend(lambda seen: (500, {}, "down")) as broken, backend(lambda seen: "fine") as sound:
        async with engine(caller(tmp_path, broken, job={"outage_wait_seconds": 0})) as e:
            await e.run_all([task(f"broken{n}") for n in range(10)])
            await e.space.apply([load_pack(caller(tmp_path, sound, job={"outage_wait_seconds": 0})).pack])
            outcomes = await e.run_all([task(f"sound{n}") for n in range(10)])
    assert {outcome["conclusion"] for outcome in outcomes} == {"fine"}
