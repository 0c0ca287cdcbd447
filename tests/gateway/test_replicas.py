"""Two gateways on one Kafka, Redis and PostgreSQL. They share nothing else."""

import asyncio
from contextlib import AsyncExitStack

from planbus.pack.loading import load_pack
from planbus.space import open_space
from planbus.worker.host import open_host
from planbus_services.gateway import Gateway, finding
from planbus_services.gateway.settings import GatewaySettings
from planbus_services.hosting.embedded import running
from planbus_services.hosting.services import CORE, agent_workers, core_service, role_worker
from tests.gateway.shop import job, shop
from tests.gateway.support import serving
from tests.gateway.test_chat import CHAT, place
from tests.support.cluster import cluster
from tests.support.engine import until
from tests.support.packs import step, task
from tests.support.writing import writing_model


async def replica(stack, settings):
    options = GatewaySettings(port=0)
    service = Gateway(await stack.enter_async_context(open_space(settings)), options, options.listen())
    await stack.enter_async_context(running([service]))
    return await stack.enter_async_context(serving(service))


async def test_two_replicas_serve_the_same_tokens_tasks_and_streams(kafka, redis, postgres, tmp_path, monkeypatch):
    words = asyncio.Queue()
    async with writing_model(words) as url, AsyncExitStack() as stack:
        agents = {"writer": {"model": "m", "prompt": "Help.", "answer": "text", "fields": ["message"]}}
        pack = shop(
            tmp_path, models={"m": {"model": "m", "base_url": url}}, agents=agents | {"echo": {"call": "agents:echo"}},
            tasks={"talk": job(step("writer")), "job": job(step("echo"), approval="always")}, tools={}, webhooks={},
        )  # fmt: skip
        c = await stack.enter_async_context(
            cluster(kafka.address, redis.address, pack, inline=(), partitions=2, database=postgres.address)
        )
        a, b = [await replica(stack, c.space.settings) for _ in range(2)]
        made = (await a.http.post("/v1/tokens", json={"name": "ada", "roles": ["submitter", "approver"]})).json()
        at_a, at_b = [await stack.enter_async_context(g.client_with(made["token"])) for g in (a, b)]
        assert (await at_b.post("/v1/tasks", json=task("t", "job"))).status_code == 202
        with monkeypatch.context() as patch:
            patch.setattr(finding, "ARRIVAL_SECONDS", 0.1)
            queued = (await at_a.get("/v1/tasks/t")).json()
        assert (queued["state"], "still in the queue" in queued["reason"]) == ("PLANNING", True)

        host = await stack.enter_async_context(open_host(c.space))
        services = [core_service(name, c.space) for name in CORE] + agent_workers(host, load_pack(pack))
        await stack.enter_async_context(running([*services, role_worker("validator", host)]))
        (ticket,) = (await at_a.post("/v1/tasks?wait=60", json=task("t", "job"))).json()["tickets"]
        async with at_a.sse("/v1/tasks/t/events") as one, at_b.sse("/v1/tasks/t/events") as two:
            assert (await at_b.post("/v1/tasks/t/approve", json={"subject": ticket["subject"]})).status_code == 200
            ends = [[event.json() async for event in source][-2] for source in (one, two)]
        assert ends[0] == ends[1] == (await at_a.get("/v1/tasks/t")).json()
        assert ends[0]["state"] == "SUCCEEDED"
        for path in ("tasks?q=JOB&state=SUCCEEDED", "counts", "usage", "dead-letters"):
            answers = [await client.get(f"/v1/{path}") for client in (at_a, at_b)]
            assert (answers[0].status_code, answers[0].json()) == (200, answers[1].json())
        assert "agent.echo" in (await at_b.get("/v1/backlog")).text

        visitor = (await at_a.post("/v1/visitors", json={"pack": "shop", "user": "ann"})).json()["token"]
        ann_a, ann_b = [await stack.enter_async_context(g.client_with(visitor)) for g in (a, b)]
        turn = (await ann_a.post(f"{CHAT}/messages", json={"message": "hi"})).json()
        async with ann_a.sse(f"{place(turn)}/events") as one, ann_b.sse(f"{place(turn)}/events") as two:
            both = [aiter(one), aiter(two)]
            for word in ("", "One", " two"):
                words.put_nowait(word)
                assert [(await anext(events)).json()["text"] for events in both] == [word, word]
            words.put_nowait(None)
            assert [(await anext(events)).json()["state"] for events in both] == ["answered"] * 2

        async with a.client_with() as browser, b.client_with() as copy:
            await browser.post("/sign-in", data={"token": made["token"]})
            copy.cookies = dict(browser.cookies)
            assert (await copy.get("/v1/me")).status_code == 200
            await browser.post("/sign-out", headers={"Origin": a.url})
            await until(lambda: b.site.tokens.signed_out)
            assert (await copy.get("/v1/me")).status_code == 401

        await a.http.delete(f"/v1/tokens/{made['id']}")
        await until(
            lambda: b.site.tokens.known and all(t.revoked_at for t in b.site.tokens.known.values() if t.name == "ada")
        )
        assert [(await client.get("/v1/me")).status_code for client in (at_b, ann_b)] == [401, 401]
