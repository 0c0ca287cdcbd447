import asyncio
import os
import shutil
from contextlib import AsyncExitStack, asynccontextmanager

import psycopg
import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.errors import TopicAuthorizationFailedError
from faststream.kafka.security import parse_security
from redis.exceptions import NoPermissionError

from planbus import redriving, servers
from planbus.bus import header
from planbus.bus.kafka_security import security_for
from planbus.bus.topics import Topic
from planbus.clock import now_ms
from planbus.core import facts
from planbus.core.codec import FORMAT, encode
from planbus.core.commands import decode_command
from planbus.core.plans import Result
from planbus.dead_letters import DeadLetter
from planbus.errors import PlanbusError
from planbus.outages import patience
from planbus.pack.loading import load_pack
from planbus.proofs import PROOF
from planbus.settings import Settings
from planbus.space import open_space
from planbus.store.redis import connect
from planbus.testing import ModelServer
from planbus.worker.host import open_host
from planbus_services.hosting.embedded import running
from planbus_services.hosting.services import CORE, ROLES, agent_workers, core_service, role_worker
from tests.packs import disputes
from tests.support.commands import planbus, planbus_json
from tests.support.engine import Engine, until

THIEF, VICTIM = "agent.disputes.quick_order", "agent.disputes.quick_rules"
TASK = disputes.SAMPLES[0]


@pytest.fixture(scope="module")
def folder(secured, tmp_path_factory):
    folder = tmp_path_factory.mktemp("accounts")
    planbus_json("accounts", "disputes", "--out", folder, "--apply", env=secured)
    return folder


@pytest.fixture
def login(secured, folder, tmp_path):
    """One service's settings: the addresses, its own file, and nothing of the administrator's."""

    def settings(service, **more):
        own = dict(line.split("=") for line in (folder / f"{service}.env").read_text().splitlines())
        places = {name: secured[name] for name in ("PLANBUS_KAFKA", "PLANBUS_KAFKA_CA_FILE", "PLANBUS_REDIS")}
        values = {name.removeprefix("PLANBUS_").lower(): value for name, value in (places | own).items()}
        trusted = {"key": "the key", "data": tmp_path} if service in (*CORE, "operator") else {"data": tmp_path / "no"}
        return Settings(**values | trusted | {"partitions": 2, "drain_seconds": 0, "instance": "one"} | more)

    return settings


@asynccontextmanager
async def system(login, without=()):
    """The disputes pack, with each service signed in as itself."""
    source = load_pack(disputes.PACK)
    async with AsyncExitStack() as stack:
        operator = await stack.enter_async_context(open_space(login("operator")))
        await operator.apply([source.pack])
        services = []
        for name in [*CORE, *ROLES, *(f"agent.disputes.{agent}" for agent in source.pack.workers)]:
            if name in without:
                continue
            space = await stack.enter_async_context(open_space(login(name)))
            if name in CORE:
                services.append(core_service(name, space))
                continue
            host = await stack.enter_async_context(open_host(space))
            services += [role_worker(name, host)] if name in ROLES else agent_workers(host, source, name.split(".")[2:])
        async with running(services):
            yield Engine(operator)


@asynccontextmanager
async def client(kind, settings, *topics, **options):
    made = kind(*topics, bootstrap_servers=settings.kafka, **parse_security(security_for(settings)), **options)
    try:
        await made.start()
        yield made
    finally:
        await made.stop()


async def write(settings, topic, value, headers=(), partition=0):
    async with client(AIOKafkaProducer, settings) as producer:
        await producer.send_and_wait(topic, value, partition=partition, headers=list(headers))


async def read(settings, topic):
    async with client(AIOKafkaConsumer, settings, topic, auto_offset_reset="earliest") as consumer:
        return await asyncio.wait_for(consumer.getone(), 20)


async def test_the_pack_runs_with_one_account_for_each_service(login, monkeypatch, caplog):
    with ModelServer(disputes.script) as models:
        for name, value in disputes.model_environment(models.url).items():
            monkeypatch.setenv(name, value)
        tasks = [task for task in disputes.MODEL_SAMPLES if task["task_id"] in disputes.MODEL_VERDICTS] + [TASK]
        async with system(login) as s:
            for task in tasks:
                await write(login("upstream"), "default.tasks", encode(task))
            outcomes = await s.wait(*(task["task_id"] for task in tasks))
    verdicts = disputes.VERDICTS | disputes.MODEL_VERDICTS
    assert [outcome["conclusion"] for outcome in outcomes] == [verdicts[task["task_id"]] for task in tasks]
    assert "Authorization" not in caplog.text
    assert "permission" not in caplog.text.lower()


async def test_a_sub_agent_cannot_answer_for_another_approve_a_plan_or_start_a_task(login):
    thief, task = login(THIEF), TASK | {"task_id": "target"}
    async with system(login, without=[THIEF, VICTIM]) as s:
        await s.submit(task)
        await until(lambda: (view := s.view("target")) and view["state"] == "IN_PROGRESS")
        target = await s.desk.task("target")
        lane = facts.partition_of(target.uid)
        (victim,) = (job for job in target.jobs.values() if job.agent == "quick_rules")
        async with open_space(thief) as space:
            own = [r async for records in space.bus.read(f"default.work.{THIEF}") for r in records][-1]
        assert decode_command(own.value).task_id == "target"

        head = {"v": FORMAT, "task_id": "target", "uid": target.uid, "at": now_ms()}
        forgeries = [
            facts.Finished(**head, run=victim.run, turn=victim.turn, result=Result("buyer", 1)),
            facts.Approved(**head, action_id="a", actor="boss", ticket_id="1", subject=target.plan_hash),
            facts.Accepted(
                **head | {"task_id": "mine"}, position=facts.Position(0, 10**6, 1), revisions=[], content_hash=""
            ),
        ]
        for fact in forgeries:
            await write(thief, "default.facts", encode(fact), [(PROOF, header(own, PROOF))], lane)
        await s.client.caught_up("orchestrator")
        assert [x.reason for x in await redriving.letters(s.space)] == ["the fact does not prove its sender"] * 3
        assert victim.run in (await s.desk.task("target")).jobs

        planted = DeadLetter("oops", "default.tasks", 0, 0, "mine", encode(TASK | {"task_id": "mine"}).decode())
        for letter in (encode(planted), b"junk"):
            await write(thief, "default.dead-letters", letter, [(PROOF, header(own, PROOF))])
        assert (await redriving.redrive(s.space))[0] == []
        assert s.view("mine") is None


@pytest.mark.parametrize("service", [THIEF, "planner"])
async def test_a_worker_reaches_no_other_topic_or_key(login, service):
    settings = login(service)
    others = ("default.tasks", "default.results", "default.history", f"default.work.{VICTIM}", "default.tokens")
    for topic in (*others, "default.facts", "default.dead-letters"):
        with pytest.raises(TopicAuthorizationFailedError):
            await read(settings, topic)
    for topic in (*others, "default.packs", f"default.work.{service}"):
        with pytest.raises(TopicAuthorizationFailedError):
            await write(settings, topic, b"{}")

    patience.set(0)
    async with open_space(settings) as space:
        assert await space.store.write(f"run:{service}:1", {"a": "b"}, 1) is None
        for key in (f"run:{VICTIM}:1", "snapshot:0", "task:target", "slots:disputes:tool:read_chat:0"):
            with pytest.raises(PlanbusError, match=r"can't access|permission"):
                await space.store.read(key)
        with pytest.raises(PlanbusError, match=r"can't access|permission"):
            await space.store.write(f"lease:default.{VICTIM}:1", {"stop 1.0": "now"}, 1)
    async with connect(settings) as redis:
        for command in ("FLUSHALL", "KEYS *", "ACL LIST"):
            with pytest.raises(NoPermissionError):
                await redis.execute_command(*command.split())


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"kafka_password": "wrong"}, "invalid credentials"), ({"kafka_ca_file": None}, "certificate verify failed")],
)
async def test_a_wrong_password_or_an_unknown_authority_is_named(login, change, cause):
    patience.set(0)
    with pytest.raises(PlanbusError, match=cause):
        async with open_space(login("operator", **change)) as space:
            await space.bus.ends("default.tasks")


async def test_topics_are_not_made_with_fewer_copies_than_asked_for(login):
    async with open_space(login("operator", replication=3)) as space:
        with pytest.raises(PlanbusError, match="InvalidReplicationFactor"):
            await space.bus.create([Topic("default.safe", 1)])


def test_making_the_accounts_again_keeps_their_passwords_and_prints_none(folder):
    before = {file.name: file.read_text() for file in folder.iterdir()}
    printed = planbus("accounts", "disputes", "--out", folder).stdout
    assert {file.name: file.read_text() for file in folder.iterdir()} == before
    assert {file.stat().st_mode & 0o777 for file in folder.iterdir()} == {0o600}
    for line in before["planner.env"].splitlines():
        assert "PASSWORD" not in line or line.partition("=")[2] not in printed + before["redis.acl"]


def test_postgresql_takes_a_password_under_tls(tmp_path, certificate):
    with servers.postgres(tmp_path) as server, psycopg.connect(server.address, autocommit=True) as admin:
        data = tmp_path / "data"
        pem = shutil.copy(certificate, data / "server.key")
        os.chown(pem, data.stat().st_uid, data.stat().st_gid)
        os.chmod(pem, 0o600)
        (data / "pg_hba.conf").write_text("hostssl all all 127.0.0.1/32 scram-sha-256\n")
        for statement in (
            "ROLE planbus PASSWORD 'right'",
            "SYSTEM SET ssl_cert_file='server.key'",
            "SYSTEM SET ssl=on",
        ):
            admin.execute(f"ALTER {statement}")
        admin.execute("SELECT pg_reload_conf()")

        def tasks(password, status):
            url = f"{server.address.replace('@', f':{password}@')}?sslmode=verify-full&sslrootcert={certificate}"
            return planbus("usage", env={"PLANBUS_DATABASE": url}, status=status)

        tasks("right", 0)
        refusal = tasks("not-this-one", 1).stderr
        assert "password authentication failed" in refusal
        assert "not-this-one" not in refusal
