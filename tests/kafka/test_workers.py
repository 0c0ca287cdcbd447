"""Workers as real processes, which are scaled, drained and killed."""

import asyncio
import threading
import time
from collections import Counter

from planbus.core import facts
from planbus.testing import ModelServer, ToolCall
from tests.support.backend import backend
from tests.support.cluster import paused, wipe
from tests.support.engine import until
from tests.support.packs import models, one_agent, result, task, traced, write_pack

CODE = """
async def a(step):
    trace(step.task_id)
    if step.data.get("poison"):
        await asyncio.sleep(0.2)
        os._exit(1)
    await asyncio.sleep(step.data.get("seconds", 0))
    while step.data.get("gated") and not Path(__file__).with_name("go").exists():
        await asyncio.sleep(0.02)
    return Result("done", 1)
"""


def sleeper(folder, **agent):
    return write_pack(folder, one_agent({"call": "agents:a", "fields": ["seconds", "gated", "poison"], **agent}), CODE)


def states(views):
    return Counter(view["state"] for view in views)


async def test_commands_that_outlive_the_poll_interval_and_the_lease_run_once_as_replicas_come_and_go(
    space_on, tmp_path
):
    names = [f"t{n}" for n in range(12)]
    async with space_on(sleeper(tmp_path, concurrency=12)) as c:
        first = c.start("agent.a", PLANBUS_MAX_POLL_SECONDS=2)
        await c.submit(*(task(name, seconds=13) for name in names))
        await until(lambda: len(traced(tmp_path)) == 12)
        c.start("agent.a", PLANBUS_MAX_POLL_SECONDS=2)
        await asyncio.sleep(7)
        first.terminate()
        assert states(await c.wait(*names)) == {"SUCCEEDED": 12}
        assert await asyncio.to_thread(first.wait, 30) == 0
    assert sorted(traced(tmp_path)) == sorted(names)


async def test_a_graceful_stop_leaves_what_it_had_not_finished_for_the_next_worker(space_on, tmp_path):
    names = [f"t{n}" for n in range(20)]
    async with space_on(sleeper(tmp_path, concurrency=3)) as c:
        await c.submit(*(task(name, gated=True) for name in names))
        first = c.start("agent.a", PLANBUS_DRAIN_SECONDS=0.5)
        await until(lambda: len(traced(tmp_path)) == 3)
        first.terminate()
        assert await asyncio.to_thread(first.wait, 30) == 0
        assert await c.backlog("agent.test.a") == 20
        (tmp_path / "go").touch()
        c.start("agent.a")
        assert states(await c.wait(*names)) == {"SUCCEEDED": 20}


async def test_later_successes_are_neither_committed_past_a_slow_command_nor_run_again(space_on, tmp_path):
    quick = [f"t{n}" for n in range(50)]
    async with space_on(sleeper(tmp_path), partitions=1) as c:
        first = c.start("agent.a", "a")
        await c.submit(task("slow", gated=True), *map(task, quick))
        await c.wait(*quick)
        assert await c.backlog("agent.test.a") == 51
        first.kill()
        (tmp_path / "go").touch()
        c.start("agent.a", "a")
        assert states(await c.wait("slow")) == {"SUCCEEDED": 1}
        assert await c.client.caught_up("agent.test.a", patience=20)
    assert Counter(traced(tmp_path)) == {"slow": 2, **dict.fromkeys(quick, 1)}


async def test_a_worker_killed_before_its_answer_is_acknowledged_resumes_from_its_recorded_calls(
    space_on, kafka, tmp_path
):
    answer_now = threading.Event()
    script = {"a": [ToolCall("refund"), lambda request: answer_now.wait(30) and result()]}
    with backend() as shop, ModelServer(script) as server:
        tools = {"refund": {"http": {"method": "POST", "url": shop.url}}}
        async with space_on(
            write_pack(tmp_path, one_agent({"tools": ["refund"]}, tools=tools, models=models(server, "a")))
        ) as c:
            first = c.start("agent.a", "a")
            await c.submit(task())
            await until(lambda: len(server.requests) == 2)
            await until(lambda: (c.view() or {}).get("subtasks", [{}])[0].get("state") == "IN_PROGRESS")
            run = f"run:agent.test.a:{c.trail.get('t').uid}.1"

            async def is_recorded():
                return "c0 m2" in await c.space.store.read(run)

            with paused(kafka.pid):
                answer_now.set()
                await until(is_recorded)
                first.kill()
            c.start("agent.a", "a")
            assert states(await c.wait("t")) == {"SUCCEEDED": 1}
            assert [call["kind"] for call in c.calls()] == ["model", "write", "model"]
    assert (len(server.requests), len(shop.seen)) == (2, 1)


async def test_a_paused_workers_commands_move_to_another_replica_and_its_late_answer_is_ignored(space_on, tmp_path):
    async with space_on(sleeper(tmp_path)) as c:
        first = c.start("agent.a")
        await c.submit(task(gated=True))
        await until(lambda: traced(tmp_path))
        with paused(first.pid):
            c.start("agent.a")
            (tmp_path / "go").touch()
            (outcome,) = await c.wait("t")
        first.terminate()
        await asyncio.to_thread(first.wait, 30)
        await c.client.caught_up("orchestrator")
        assert [event["data"] for event in await c.outcomes()] == [outcome]


async def test_a_command_that_keeps_killing_its_worker_fails_and_its_neighbours_do_not(space_on, tmp_path):
    names = [f"t{n}" for n in range(5)]
    async with space_on(sleeper(tmp_path)) as c:
        await c.submit(*(task(name, seconds=0.5) for name in names), task("poison", poison=True))
        await c.client.caught_up("intake", "orchestrator")
        waiting = asyncio.ensure_future(c.wait("poison", *names))
        while not waiting.done():
            worker = c.start("agent.a", "a")
            await until(lambda: worker.poll() is not None or waiting.done(), 60)  # noqa: B023
        poison, *others = waiting.result()
    assert "keeps killing its worker" in poison["reason"]
    assert states(others) == {"SUCCEEDED": 5}


WRITER = "async def a(step):\n    return Result(str(await step.call_tool('refund')), 1)"


async def test_a_write_cut_off_by_a_crash_is_not_repeated_even_if_redis_is_wiped(space_on, redis, tmp_path):
    with backend(lambda seen: shop.release.wait()) as shop:
        tools = {"refund": {"http": {"method": "POST", "url": shop.url}}}
        async with space_on(
            write_pack(tmp_path, one_agent({"call": "agents:a", "tools": ["refund"]}, tools=tools), WRITER)
        ) as c:
            worker = c.start("agent.a", "a")
            for count, (name, cause) in enumerate({"crash": "cut off", "wipe": "lost records"}.items(), 1):
                await c.submit(task(name))
                await until(lambda: len(shop.seen) == count)  # noqa: B023
                worker.kill()
                if name == "wipe":
                    wipe(redis)
                worker = c.start("agent.a", "a")
                ((ticket,),) = (view["tickets"] for view in await c.wait(name))
                assert (ticket["kind"], len(shop.seen)) == ("unknown_write", count)
                assert cause in ticket["reason"]
            shop.release.set()
            assert (await c.answer(facts.Resolved, "wipe", how="retry"))["state"] == "SUCCEEDED"
            assert (await c.run(task("later")))["state"] == "SUCCEEDED"


async def test_a_concurrency_limit_holds_across_replicas_and_both_get_their_turns(space_on, tmp_path):
    inside, counts = [], []

    def answer(seen):
        inside.append(seen)
        counts.append(len(inside))
        time.sleep(0.05)
        inside.pop()

    code = "async def a(step):\n    await step.call_tool('look')\n    return Result(str(os.getpid()), 1)"
    with backend(answer) as shop:
        tools = {"look": {"effect": "read", "concurrency": 3, "http": {"url": shop.url}}}
        pack = one_agent(
            {"call": "agents:a", "tools": ["look"]}, tools=tools, subtask={"timeout_seconds": 2, "max_retries": 0}
        )
        async with space_on(write_pack(tmp_path, pack, code)) as c:
            c.start("agent.a"), c.start("agent.a")
            pids, batch = set(), 0
            while len(pids) < 2:
                batch += 1
                outcomes = await c.run_all([task(f"{batch}-{n}") for n in range(150)])
                assert states(outcomes) == {"SUCCEEDED": 150}
                pids = {outcome["conclusion"] for outcome in outcomes}
    assert max(counts) == 3
