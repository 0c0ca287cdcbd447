"""Metrics, probes and logs, of real processes on Kafka and Redis."""

import asyncio
import json

import aiohttp
import pytest
from confluent_kafka import Producer
from prometheus_client.parser import text_string_to_metric_families

from planbus.servers._ports import free_port
from planbus.telemetry import backlog, metrics
from tests.support.cluster import cluster, paused
from tests.support.engine import engine, until
from tests.support.packs import one_agent, step, task, write_pack
from tests.watch.receiver import TRACE, TRACEPARENT, UPSTREAM
from tests.watch.shop import shop

AGENT = "agent.test.a"
CODE = """
import logging
GATE = Path(__file__).with_name("open")

async def work(step):
    logging.getLogger("shop").warning("working")
    while step.data.get("how") == "slow" and not GATE.exists():
        await asyncio.sleep(0.05)
    while step.data.get("how") == "blocking" and not GATE.exists():
        time.sleep(0.05)
    if step.data.get("how") == "flaky" and step.attempt == 1:
        raise ValueError("SECRET")
    return Result("carrier", 1)
"""


class Watched:
    def __init__(self, system, service, **env):
        self._address = f"127.0.0.1:{free_port()}"
        self.process = system.start(service, PLANBUS_METRICS=self._address, PLANBUS_STUCK_SECONDS=2, **env)

    async def get(self, path):
        try:
            async with aiohttp.request("GET", f"http://{self._address}{path}") as response:
                return response.status, await response.text()
        except aiohttp.ClientConnectorError:
            return 0, ""

    async def says(self, path, status, words=""):
        async def does():
            answer = await self.get(path)
            return answer[0] == status and words in answer[1]

        await until(does, 90)

    async def scrape(self):
        """Gives a function that adds up a metric's samples with certain labels."""
        samples = [s for f in text_string_to_metric_families((await self.get("/metrics"))[1]) for s in f.samples]

        def total(name, **labels):
            found = [s.value for s in samples if s.name == f"planbus_{name}" and labels.items() <= s.labels.items()]
            return sum(found) if found else None

        return total


@pytest.fixture
def pack(tmp_path):
    pack = one_agent({"call": "agents:work", "fields": ["how"], "concurrency": 3}, subtask={"timeout_seconds": 200})
    pack["tasks"]["checked"] = {"approval": "always", "playbook": [step("a")]}
    return write_pack(tmp_path, pack, CODE)


async def test_backlog_is_what_no_replica_has_taken(kafka, redis, pack, monkeypatch):
    async with cluster(kafka.address, redis.address, pack, inline=("intake", "orchestrator"), partitions=1) as c:
        audit = Watched(c, "audit")

        async def reports(waiting):
            async def does():
                return (total := await audit.scrape())("backlog", service=AGENT) == waiting and total

            return await until(does, 90)

        idle = await reports(0)
        assert (idle("backlog"), idle("backlog_age_seconds")) == (0, 0)

        await c.submit(task("slow", how="slow"), *(task(f"quick-{n}") for n in range(20)))
        assert (await reports(21))("backlog_age_seconds", service=AGENT) >= 1  # with no replica

        agent = Watched(c, "agent")
        await c.wait("quick-19")
        await reports(0)
        assert await c.backlog(AGENT) == 21  # Kafka's lag, which the slow one holds up

        await c.submit(*(task(f"slow-{n}", how="slow") for n in range(7)))
        await reports(5)
        busy = await agent.scrape()
        assert (busy("in_flight"), busy("capacity"), busy("commands_total", result="done")) == (3, 3, 20)
        await agent.says("/readyz", 200)  # being full is not being stuck

        agent.process.kill()
        monkeypatch.setattr(backlog, "now_ms", lambda now=backlog.now_ms: now() + backlog.NOTE_SECONDS * 1000)
        assert {found.service: found.waiting for found in await backlog.measure(c.space)}[AGENT] == 28


async def test_a_count_that_outlasts_its_scrape_serves_the_next_until_it_is_old(pack, monkeypatch):
    def reported():
        metrics.BACKLOG.clear()
        survey.report()
        return {sample.labels["service"] for sample in metrics.BACKLOG.collect()[0].samples}

    async with engine(pack) as e:
        survey = backlog.Survey(e.space)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(survey.refresh(), 0.01)
        assert AGENT in await until(reported)
        monkeypatch.setattr(backlog, "FRESH_SECONDS", 0)
        assert not reported()


async def test_the_mark_of_an_upstreams_transaction_is_no_backlog(kafka, redis, pack):
    async with cluster(kafka.address, redis.address, pack, inline=("intake",), partitions=1) as c:
        producer = Producer({"bootstrap.servers": kafka.address, "transactional.id": c.space.settings.space})

        def send():
            producer.init_transactions(60)
            producer.begin_transaction()
            producer.produce(c.space.topics.tasks, json.dumps(task()))
            producer.commit_transaction(60)

        async def only_the_mark_is_left():
            return await c.space.bus.ends(c.space.topics.tasks) == {0: 2} and await c.backlog("intake") == 1

        await asyncio.to_thread(send)
        await until(only_the_mark_is_left)
        waiting = {found.service: found.waiting for found in await backlog.measure(c.space)}
        assert (waiting["intake"], waiting["orchestrator"]) == (0, 1)


async def test_readiness_fails_while_a_consumer_is_stuck_and_liveness_only_if_a_restart_would_help(kafka, redis, pack):
    async with cluster(kafka.address, redis.address, pack, session_seconds=30) as c:
        agent = Watched(c, "agent")
        await agent.says("/readyz", 200)
        for server, words in ((redis, "Redis"), (kafka, "")):
            with paused(server.pid):
                await agent.says("/readyz", 503, words)
                await agent.says("/livez", 200)
            await agent.says("/readyz", 200)
        await c.submit(task(how="blocking"))
        await agent.says("/livez", 503, "blocked")
        assert (await agent.scrape())("stuck") == 1
        (pack / "open").touch()
        await agent.says("/readyz", 200)


async def test_logs_and_counts_tell_what_became_of_each_task(kafka, redis, pack):
    async with cluster(kafka.address, redis.address, pack, inline=("intake", "audit")) as c:
        agent, orchestrator = Watched(c, "agent"), Watched(c, "orchestrator")
        body = json.dumps(task('a "flaky"\none', how="flaky")).encode()
        c.space.bus.send(c.space.topics.tasks, 0, None, body, [("traceparent", TRACEPARENT.encode())])
        await c.submit(task("held", "checked"), task("refused", "SECRET"))
        await c.wait('a "flaky"\none', "held", "refused")
        of_agent, of_tasks = await agent.scrape(), await orchestrator.scrape()
    assert [of_agent("commands_total", result=result) for result in ("error", "done", "timeout")] == [1, 1, 0]
    assert of_tasks("retries_total", service=AGENT) == 1
    assert of_tasks("tasks_total", task_type="job", state="SUCCEEDED") == 1
    assert of_tasks("tasks_total", task_type="", state="FAILED") == 1
    assert of_tasks("tickets", kind="plan") == of_tasks("open_tasks", state="WAITING_APPROVAL") == 1
    text = c.log("agent") + c.log("orchestrator")
    about = [line for line in map(json.loads, text.splitlines()) if line.get("task_id") == 'a "flaky"\none']
    assert [(line["logger"], line["trace_id"]) for line in about] == [("shop", TRACE), ("planbus", TRACE)] * 2
    assert about[-1]["message"] == "the task ended as SUCCEEDED"
    assert "SECRET" not in text


async def test_separate_processes_send_one_connected_trace_and_count_its_tokens(kafka, redis, tmp_path, otlp):
    with shop(tmp_path, validator=None, planner=None, tasks={"job": {"playbook": [step("a")]}}) as (pack, _, _):
        async with cluster(kafka.address, redis.address, pack) as c:
            agent = Watched(c, "agent")
            body = json.dumps(task()).encode()
            c.space.bus.send(c.space.topics.tasks, 0, None, body, [("traceparent", TRACEPARENT.encode())])
            await c.space.bus.acknowledged()
            [outcome] = await c.wait("t")
            await until(lambda: len(otlp.spans) == 7 + len(c.history()))
            total = await agent.scrape()
    assert {span.trace for span in otlp.spans} == {TRACE}
    assert {span.parent for span in otlp.spans} - {span.id for span in otlp.spans} == {UPSTREAM}
    assert {span.attributes.get("messaging.system") for span in otlp.spans} == {"kafka", None}
    assert total("tokens_total", type="input") == outcome["usage"]["input_tokens"]
    assert total("cost_total") == pytest.approx(outcome["usage"]["cost"])
    assert (total("calls_total", dependency="tool:look"), total("dependency_up", dependency="tool:look")) == (1, 1)
