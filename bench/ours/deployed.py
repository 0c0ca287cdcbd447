"""planbus as users deploy it: Kafka with acks=all, Redis, every role in its own process, and the audit sink."""

import json
import os
import secrets
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from redis import Redis

from bench.ours.packs import pack_for, write_pack
from bench.ours.upstream import Upstream
from bench.system import Launch
from bench.workloads import CONCLUSION, Json, Workload, waiting
from planbus import servers

PLANBUS = [sys.executable, "-m", "planbus_services.cli"]
JVM_WARM_UP_SECONDS = 30
WARM_UP_SECONDS = 4


class Broker:
    """One broker serves every measurement, each in a space of its own, since its JVM takes so long to warm."""

    def __init__(self, server: servers.Server, folder: Path) -> None:
        self.server, self._folder, self._warm = server, folder, False

    @contextmanager
    def deploy(self, pack: Json, folder: Path, *options: str) -> Iterator["Deployment"]:
        space = f"bench-{secrets.token_hex(3)}"
        settings = {"PLANBUS_KAFKA": self.server.address, "PLANBUS_SPACE": space, "PLANBUS_DRAIN_SECONDS": "0"}
        command = [*PLANBUS, "up", str(write_pack(folder / "pack", pack)), "--data", str(folder / "data"), "--json"]
        with ExitStack() as stack:
            log = stack.enter_context((folder / "up.log").open("w"))
            up = subprocess.Popen([*command, *options], env=os.environ | settings, stdout=subprocess.PIPE, stderr=log)
            stack.callback(up.wait)
            stack.callback(up.terminate)
            assert up.stdout
            if not up.stdout.readline():
                raise RuntimeError((folder / "up.log").read_text())
            upstream = stack.enter_context(closing(Upstream(self.server.address, space)))
            deployment = Deployment(self, up.pid, folder / "data", upstream)
            deployment.warm_up_seconds = WARM_UP_SECONDS if self._warm else JVM_WARM_UP_SECONDS
            yield deployment
            self._warm |= upstream.sent > 1000

    def launcher(self, *workloads: Workload) -> Launch:
        return lambda folder, model_url: self.deploy(pack_for(list(workloads), model_url), folder)

    def stored_bytes(self, space: str) -> int:
        return sum(file.stat().st_size for file in self._folder.glob(f"**/{space}.*/*.log"))


class Deployment:
    warm_up_seconds: float

    def __init__(self, broker: Broker, supervisor: int, data: Path, upstream: Upstream) -> None:
        self._broker, self.supervisor, self.data, self.upstream = broker, supervisor, data, upstream

    @property
    def state(self) -> Json:
        return dict(json.loads((self.data / "up.json").read_bytes()))

    def run(self, workload: Workload, count: int) -> float:
        began, start = time.time(), time.perf_counter()
        self.upstream.send(self.upstream.prepare(workload.name, count))
        self.upstream.receive(count, CONCLUSION)
        self._await_stored(count, "SUCCEEDED", began)
        return time.perf_counter() - start

    def alone(self, workload: Workload, count: int) -> list[float]:
        return [self.upstream.time_one(workload.name, CONCLUSION)[0] for _ in range(count)]

    def hold(self, count: int) -> None:
        began = time.time()
        self.upstream.send(self.upstream.prepare(waiting().name, count))
        self._await_stored(count, "IN_PROGRESS", began)
        time.sleep(3)  # for the snapshots, which are part of what an open task costs

    def _await_stored(self, count: int, state: str, since: float) -> None:
        query = "SELECT count(*) FROM tasks WHERE accepted_at >= ? AND state = ?"
        with closing(sqlite3.connect(self.data / "audit.sqlite")) as db:
            while db.execute(query, (int(since * 1000), state)).fetchone()[0] < count:
                time.sleep(0.02)

    def pids(self) -> Mapping[str, int]:
        state = self.state
        services = {name: pids[0] for name, pids in state["processes"].items()}
        assert self._broker.server.pid
        return {"kafka": self._broker.server.pid, "redis": state["servers"]["redis"], "up": self.supervisor, **services}

    def stored_bytes(self) -> int:
        with closing(sqlite3.connect(self.data / "audit.sqlite")) as db, Redis.from_url(self.state["redis"]) as redis:
            [(audit,)] = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            return int(audit + redis.info("memory")["used_memory"] + self._broker.stored_bytes(self.state["space"]))


@contextmanager
def broker(folder: Path) -> Iterator[Broker]:
    with servers.kafka(folder) as server:
        yield Broker(server, folder)
