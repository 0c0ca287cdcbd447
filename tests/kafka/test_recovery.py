"""Intake, the orchestrator and the audit sink, through crashes, losses and outages."""

import asyncio
from collections import Counter

import pytest
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions

from planbus import servers
from planbus.catalog import revision_body
from planbus.clock import now_ms
from planbus.core import facts
from planbus.core.codec import FORMAT, decode, encode, short_hash
from planbus.core.plans import Result
from planbus.errors import PlanbusError
from planbus.pack.loading import load_pack
from planbus.proofs import Proofs
from planbus.settings import Settings
from planbus.space import open_space
from planbus_services.hosting.embedded import running
from planbus_services.hosting.services import core_service
from tests.support.cluster import CORE, cluster, wipe
from tests.support.engine import until
from tests.support.packs import one_agent, task, write_pack


def approved(folder, **job):
    return write_pack(folder, one_agent({"call": "agents:agree"}, job={"approval": "always", **job}))


async def sizes(c):
    topics = c.space.topics
    return [len(await c.records(topic)) for topic in (topics.history, topics.results, topics.work("agent.test.a"))]


@pytest.mark.parametrize("snapshot", [True, False])
async def test_tasks_approvals_and_timers_survive_a_kill_and_nothing_is_published_twice(
    space_on, redis, tmp_path, snapshot
):
    async with space_on(approved(tmp_path, deadline_seconds=25), inline=("intake", "audit")) as c:
        orchestrator, _ = c.start("orchestrator", "o"), c.start("agent.a")
        await c.run_all([task("ended"), task("approved later"), task("left")])
        await c.answer(facts.Approved, "ended")
        await c.client.caught_up("orchestrator")
        before = await sizes(c)
        orchestrator.kill()
        if not snapshot:
            wipe(redis)
        c.start("orchestrator", "o")
        assert (await c.answer(facts.Approved, "approved later"))["state"] == "SUCCEEDED"
        assert await sizes(c) == [before[0] + 2, before[1] + 1, before[2] + 1]
        assert ("rebuilding it from the topic" in c.log("o")) or snapshot
        await until(lambda: "deadline" in c.view("left")["reason"])


@pytest.mark.parametrize("wiped", [False, True])
async def test_a_task_runs_once_when_intake_reads_it_again_or_it_is_sent_again(space_on, redis, tmp_path, wiped):
    async with space_on(approved(tmp_path), inline=("orchestrator", "audit")) as c:
        async with running([core_service("intake", c.space)]):
            await c.run(task(x=1))
            await c.cancel()
        topics = c.space.topics
        rewound = await c.space.bus.subscribe(topics.tasks, topics.group("intake"))
        assert await rewound.commit(dict.fromkeys(range(4), 0))
        await rewound.close()
        if wiped:
            wipe(redis)
        await c.submit(task(x=1), task(x=2))
        async with running([core_service("intake", c.space)]):
            await c.client.caught_up("intake", "orchestrator")
        assert len(await c.outcomes()) == 1
        assert len({record["uid"] for record in await c.values(topics.history)}) == 1
        assert [letter["reason"] for letter in await c.values(topics.dead_letters)] == [
            "this task ID is in use, with different content"
        ]


async def test_junk_and_forgeries_on_any_topic_become_dead_letters_and_block_nothing(space_on, tmp_path):
    async with space_on(approved(tmp_path), partitions=1) as c:
        c.start("agent.a")
        (ticket,) = (await c.run(task()))["tickets"]
        space, proofs, uid = c.space, await c.space.proofs(), c.trail.get("t").uid
        for topic in (space.topics.facts, space.topics.history, space.topics.work("agent.test.a")):
            space.bus.send(topic, 0, None, b"\xff junk")
        head = {"v": FORMAT, "task_id": "t", "uid": uid, "at": now_ms()}
        approval = facts.Approved(
            **head, action_id="1", actor="x", ticket_id=ticket["ticket_id"], subject=ticket["subject"]
        )
        answer = facts.Finished(**head, run=f"{uid}.2", turn=0, result=Result("forged", 1))
        workers_proof = proofs.for_command(f"{uid}.9", 0)
        space.tell(approval, Proofs(["another key"]))
        space.send_fact(approval, encode(approval), workers_proof)
        space.send_fact(answer, encode(answer), workers_proof)
        await space.bus.acknowledged()
        assert (await c.answer(facts.Approved))["conclusion"] == "carrier"
        await c.client.caught_up("agent.test.a", "audit")
        reasons = Counter(letter["reason"].partition(":")[0] for letter in await c.values(space.topics.dead_letters))
        assert not any(proofs.for_command(f"{uid}.2", 0) in r.value for r in await c.records(space.topics.history))
    assert reasons == {
        "the fact does not prove its sender": 3,
        "not a fact": 1,
        "not a command": 1,
        "not a history record": 1,
    }


async def test_a_service_with_another_key_refuses_to_start(space_on, tmp_path):
    async with space_on(approved(tmp_path), inline=()) as c:
        async with open_space(Settings(**c.space.settings.model_dump() | {"key": "wrong"})) as other:
            with pytest.raises(PlanbusError, match="wrong key"):
                await core_service("orchestrator", other).run()


async def test_a_fact_that_overtakes_its_revision_waits_for_it(space_on, tmp_path, caplog):
    async with space_on(approved(tmp_path), inline=("orchestrator", "audit")) as c:
        later = load_pack(approved(tmp_path, goal="A later revision.")).pack
        accepted = facts.Accepted(
            v=FORMAT, task_id="t", uid="0-1", at=now_ms(), position=facts.Position(0, 0, 0), task_type="job",
            revisions=[short_hash(revision_body(later))], content_hash="",
        )  # fmt: skip
        c.space.tell(accepted, await c.space.proofs())
        await until(lambda: "waiting for revision" in caplog.text)
        await c.space.apply([later])
        await until(lambda: c.trail.find(["t"]))
        assert c.view()["state"] == "WAITING_APPROVAL"


async def test_the_facts_topic_can_grow_under_open_tasks_without_splitting_one(space_on, kafka, tmp_path):
    old, new = [f"old{n}" for n in range(8)], [f"new{n}" for n in range(30)]
    async with space_on(approved(tmp_path), partitions=2, inline=()) as c:
        async with running([core_service(name, c.space) for name in CORE]):
            await c.run_all([task(name) for name in old])
            admin = AIOKafkaAdminClient(bootstrap_servers=kafka.address)
            await admin.start()
            await admin.create_partitions({c.space.topics.facts: NewPartitions(5)})
            await admin.close()
        for service in (*CORE, "agent.a"):
            c.start(service)
        await c.run_all([task(name) for name in old + new])
        assert {(await c.answer(facts.Approved, name))["state"] for name in old + new[:3]} == {"SUCCEEDED"}
        places = {
            (decode(record.value)["task_id"], record.partition) for record in await c.records(c.space.topics.facts)
        }
        assert "from 2 to 5 partitions" in c.log("intake")
    assert len(places) == len(old + new)
    assert max(partition for _, partition in places) >= 2


async def test_services_ride_out_an_outage_of_each_server_and_say_what_they_wait_for(tmp_path, postgres, caplog):
    own = {"Kafka": servers.kafka(tmp_path / "kafka"), "Redis": servers.redis(tmp_path / "redis")}
    pack = write_pack(tmp_path / "pack", one_agent({"call": "agents:agree"}))
    with servers.running(*own.values()):
        async with cluster(own["Kafka"].address, own["Redis"].address, pack, database=postgres.address) as c:
            worker = c.start("agent.a")
            assert (await c.run(task("before\0")))["task_id"] == "before\0"
            for name, server in (own | {"the database": postgres}).items():
                server.kill()
                sending = asyncio.ensure_future(c.submit(task(name)))
                await until(lambda: f"waiting for {name}" in caplog.text)  # noqa: B023
                await asyncio.to_thread(server.start)
                c.trail.engine.dispose()
                await sending
                assert (await c.wait(name))[0]["state"] == "SUCCEEDED"
            assert worker.poll() is None
