"""The launcher, on real servers."""

import asyncio
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import psycopg
import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from redis import Redis

from planbus import servers


@pytest.fixture
def native(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PLANBUS_SERVERS", "native")


async def test_kafka_keeps_its_records_through_a_kill(tmp_path: Path) -> None:
    with servers.kafka(tmp_path) as server:
        admin = AIOKafkaAdminClient(bootstrap_servers=server.address)
        await admin.start()
        await admin.create_topics([NewTopic("kept", 1, 1)])
        await admin.close()
        async with AIOKafkaProducer(bootstrap_servers=server.address, acks="all") as producer:
            await producer.send_and_wait("kept", b"value")

        server.kill()
        assert not server.alive()
        await asyncio.to_thread(server.start)

        async with AIOKafkaConsumer(
            "kept", bootstrap_servers=server.address, group_id="reader", auto_offset_reset="earliest"
        ) as consumer:
            assert (await asyncio.wait_for(consumer.getone(), 20)).value == b"value"


def test_redis_keeps_its_keys_through_a_kill(tmp_path: Path) -> None:
    with servers.redis(tmp_path) as server, Redis.from_url(server.address) as client:
        client.set("kept", "value")
        client.close()
        server.kill()
        server.start()
        assert client.get("kept") == b"value"


def test_postgres_keeps_its_rows_through_a_kill_in_mid_query(tmp_path: Path) -> None:
    with servers.postgres(tmp_path, {"max_connections": 17}) as server:
        with psycopg.connect(server.address, autocommit=True) as db:
            db.execute("create table kept as select 'value'")
            db.pgconn.send_query(b"do $$ begin for i in 1..2000000000 loop end loop; end $$")
            server.kill()
            db.close()
        server.start()
        with psycopg.connect(server.address) as db:
            assert db.execute("table kept").fetchall() == [("value",)]
            assert db.execute("show max_connections").fetchall() == [("17",)]


def test_a_reused_folder_keeps_its_address_unless_the_port_is_taken(tmp_path: Path) -> None:
    with servers.redis(tmp_path) as first, Redis.from_url(first.address) as client:
        client.set("kept", "value")
        port = client.get_connection_kwargs()["port"]
    assert servers.redis(tmp_path).address == first.address

    with socket.create_server(("127.0.0.1", port)), servers.redis(tmp_path) as second:
        assert second.address != first.address
        with Redis.from_url(second.address) as client:
            assert client.get("kept") == b"value"


def test_a_folder_serves_one_server_at_a_time(tmp_path: Path) -> None:
    with servers.redis(tmp_path), pytest.raises(servers.ServerError, match="Another Redis is running"):
        servers.redis(tmp_path).start()


def test_a_failed_start_shows_the_log(tmp_path: Path) -> None:
    with pytest.raises(servers.ServerError, match=r'unrecognized configuration parameter "no_such_setting"'):
        servers.postgres(tmp_path, {"no_such_setting": 1}).start()


@pytest.mark.usefixtures("native")
def test_a_missing_program_is_named_with_its_remedy(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(servers.ServerError, match=r"`redis-server` is not installed.*scripts/install-servers"):
        servers.redis(tmp_path).start()


@pytest.mark.usefixtures("native")
def test_a_server_outlasts_its_starting_thread_and_is_out_of_reach_of_ctrl_c(tmp_path: Path) -> None:
    server = servers.redis(tmp_path)
    with ThreadPoolExecutor() as pool:
        pool.submit(server.start).result()
    try:
        with Redis.from_url(server.address) as client:
            assert client.blpop(["nothing"], timeout=0.1) is None
        assert server.pid is not None
        assert os.getsid(server.pid) != os.getsid(0)
    finally:
        server.stop()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a parent-death signal")
@pytest.mark.usefixtures("native")
@pytest.mark.parametrize("kind", ["redis", "postgres"])
async def test_a_server_dies_with_a_killed_parent(kind: str, tmp_path: Path) -> None:
    script = (
        "import pathlib, sys; from planbus import servers\n"
        f"with servers.{kind}(pathlib.Path(sys.argv[1])) as server: print(server.pid, flush=True); input()"
    )
    parent = await asyncio.create_subprocess_exec(
        sys.executable, "-c", script, tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    assert parent.stdout is not None
    server = psutil.Process(int(await parent.stdout.readline()))
    parent.kill()
    await parent.wait()

    async with asyncio.timeout(10):
        while not has_ended(server):
            await asyncio.sleep(0.02)


def has_ended(process: psutil.Process) -> bool:
    try:
        return bool(process.status() == psutil.STATUS_ZOMBIE)  # In a container, nothing may reap an orphan.
    except psutil.NoSuchProcess:
        return True
