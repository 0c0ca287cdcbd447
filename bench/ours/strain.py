"""Measurements of planbus under strain, for which the peers have no counterpart."""

import asyncio
import os
import signal
import socket
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.ours.deployed import Broker, Deployment
from bench.ours.packs import pack_for
from bench.processes import memory_bytes
from bench.workloads import CONCLUSION, Json, fanout, functions, waiting
from planbus.clock import now_ms
from planbus.core.codec import FORMAT
from planbus.core.facts import Cancelled
from planbus.settings import Settings
from planbus.space import open_space
from planbus.trail.database import make_engine
from planbus.trail.reading import Trail

QUICK = fanout(1)


@contextmanager
def deployed(broker: Broker, pack: Json, *options: str) -> Iterator[Deployment]:
    with TemporaryDirectory(prefix="bench-") as folder, broker.deploy(pack, Path(folder), *options) as system:
        yield system


def p99(system: Deployment, count: int) -> float:
    return statistics.quantiles(system.alone(QUICK, count), n=100)[-1]


def beside_a_backlog(broker: Broker, backlog: int, count: int) -> tuple[float, float]:
    """The p99 seconds of quick tasks, without and then with another agent's backlog."""
    with deployed(broker, pack_for([QUICK, waiting()], "")) as system:
        system.alone(QUICK, count // 2)
        without = p99(system, count)
        system.hold(backlog)
        return without, p99(system, count)


def memory_over_time(broker: Broker, count: int) -> list[tuple[int, float, float]]:
    """After each fifth of the tasks: how many have run, and the bytes of our processes and of Redis."""
    readings = []
    with deployed(broker, pack_for([QUICK], "")) as system:
        for _ in range(5):
            for _ in range(20):
                system.run(QUICK, count // 100)
            used = memory_bytes({name: pid for name, pid in system.pids().items() if name != "up"})
            readings.append((system.upstream.sent, sum(used.values()) - used["kafka"] - used["redis"], used["redis"]))
    return readings


def recovery(broker: Broker, count: int, *, in_place: bool) -> float:
    """The seconds from `kill -9` of an orchestrator until open tasks on every partition have acted on a cancel."""
    replicas = () if in_place else ("--replicas", "orchestrator=2")
    with deployed(broker, pack_for([waiting()], ""), *replicas) as system:
        system.hold(count)
        if not in_place:
            os.kill(system.supervisor, signal.SIGSTOP)  # or it would start the orchestrator again
        try:
            start = time.perf_counter()
            os.kill(system.pids()["orchestrator"], signal.SIGKILL)
            system.upstream.receive(asyncio.run(_cancel_one_on_each_partition(system)), None)
            return time.perf_counter() - start
        finally:
            os.kill(system.supervisor, signal.SIGCONT)


async def _cancel_one_on_each_partition(system: Deployment) -> int:
    settings = Settings.load(system.data)
    latest = Trail(make_engine(settings.database_url), settings.space).latest(limit=500)
    chosen = {task.uid.partition("-")[0]: task for task in latest}.values()
    async with open_space(settings) as space:
        proofs = await space.proofs()
        for task in chosen:
            head = {"v": FORMAT, "task_id": task.task_id, "uid": task.uid, "at": now_ms()}
            space.tell(Cancelled(**head, action_id="1", actor="bench"), proofs)
        await space.bus.acknowledged()
    return len(chosen)


def beside_a_hanging_tool(broker: Broker, count: int) -> tuple[int, float, float]:
    """The calls that a hanging tool gets from `count` tasks, and quick tasks' median seconds before and meanwhile."""
    with hanging_server() as (url, calls):
        pack = pack_for([functions()], "")
        pack["agents"]["looker"] = {"call": "agents:look_up", "tools": ["look_up"]}
        pack["tools"] = {
            "look_up": {"effect": "read", "http": {"url": url}, "timeout_seconds": 2, "fallback": "cache"},
            "cache": {"effect": "read", "call": "agents:from_cache"},
        }
        pack["tasks"]["hanging"] = {"playbook": [{"subtask_id": "s", "agent_type": "looker", "objective": ""}]}
        with deployed(broker, pack) as system:
            system.run(functions(), 1000)
            before, upstream = statistics.median(system.alone(functions(), 200)), system.upstream
            meanwhile, owed = [], count
            upstream.send(upstream.prepare("hanging", count // 2))  # half as a burst, and half as a stream
            for _ in range(count // 2):
                upstream.send(upstream.prepare("hanging", 1))
                seconds, others = upstream.time_one(functions().name, CONCLUSION)
                meanwhile.append(seconds)
                owed -= others
            upstream.receive(owed, CONCLUSION)
            return len(calls), before, statistics.median(meanwhile)


@contextmanager
def hanging_server() -> Iterator[tuple[str, list[socket.socket]]]:
    accepted: list[socket.socket] = []

    def accept() -> None:
        with suppress(OSError):
            while True:
                accepted.append(server.accept()[0])

    with socket.create_server(("127.0.0.1", 0), backlog=4096) as server:
        threading.Thread(target=accept, daemon=True).start()
        yield f"http://127.0.0.1:{server.getsockname()[1]}", accepted
        server.shutdown(socket.SHUT_RDWR)
    for connection in accepted:
        connection.close()
