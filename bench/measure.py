"""The measurements. Each starts the system afresh, so that none inherits another's heap or tables.

`scale` multiplies every duration and count, warm-up included. Figures from below 1 are for trying things out.
"""

import math
import statistics
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.model_server import ModelServer, model_server
from bench.processes import cpu_seconds, memory_bytes
from bench.system import Launch, System
from bench.workloads import Workload, functions

RUN_SECONDS = 8
ALONE_SECONDS = 2
IDLE_SECONDS = 4


@dataclass(frozen=True)
class Usage:
    """An amount of CPU or memory, and which processes took it."""

    by_process: Mapping[str, float]

    @property
    def total(self) -> float:
        return sum(self.by_process.values())


@dataclass(frozen=True)
class Throughput:
    tasks: int
    tasks_per_second: float
    cpu_seconds_per_task: Usage
    stored_bytes_per_task: float


@dataclass(frozen=True)
class Idle:
    memory_bytes: Usage
    cores: Usage


def throughput(launch: Launch, workload: Workload, scale: float = 1, count: int | None = None) -> Throughput:
    """Without a `count`, runs as many tasks as fill `RUN_SECONDS`, so fast and slow systems are timed equally well."""
    with _started(launch) as (system, models):
        rate = _warm_up(system, workload, scale)
        tasks = 2 * math.ceil((count or rate * RUN_SECONDS) * scale / 2)  # Even, so two workers get equal shares.
        stored = system.stored_bytes()
        with _checking_calls(models, workload, tasks):
            before = cpu_seconds(system.pids())
            seconds = system.run(workload, tasks)
            cpu = _growth(before, cpu_seconds(system.pids()), per=tasks)
        return Throughput(tasks, tasks / seconds, cpu, (system.stored_bytes() - stored) / tasks)


def latency(launch: Launch, workload: Workload, scale: float = 1) -> float:
    """The median seconds of a task that has the system to itself."""
    with _started(launch) as (system, models):
        # Tasks that sleep would spend the warm-up asleep.
        _warm_up(system, functions() if workload.critical_path else workload, scale)
        pilot = workload.critical_path or min(system.alone(workload, 5))
        tasks = math.ceil(ALONE_SECONDS * scale / pilot)
        with _checking_calls(models, workload, tasks):
            return statistics.median(system.alone(workload, tasks))


def open_task_memory(launch: Launch, scale: float = 1, count: int = 10_000) -> Usage:
    """The bytes that each task adds while it waits on a slow step."""
    tasks = math.ceil(count * scale)
    with _started(launch) as (system, _):
        # The first tasks pay for imports and connections. A full warm-up would leave free heap to hide the rest in.
        system.hold(math.ceil(tasks / 50))
        before = memory_bytes(system.pids())
        system.hold(tasks)
        return _growth(before, memory_bytes(system.pids()), per=tasks)


def idle(launch: Launch, scale: float = 1) -> Idle:
    """What a system that has done some work takes while it has none."""
    with _started(launch) as (system, _):
        system.run(functions(), 100)
        time.sleep(scale)
        before, start = cpu_seconds(system.pids()), time.perf_counter()
        time.sleep(IDLE_SECONDS * scale)
        after = cpu_seconds(system.pids())
        del after["driver"]  # It has only been taking these readings.
        cores = _growth(before, after, per=time.perf_counter() - start)
        return Idle(Usage(memory_bytes(system.pids())), cores)


@contextmanager
def _started(launch: Launch) -> Iterator[tuple[System, ModelServer]]:
    with (
        TemporaryDirectory(prefix="bench-") as folder,
        model_server() as models,
        launch(Path(folder), models.url) as system,
    ):
        yield system, models


def _warm_up(system: System, workload: Workload, scale: float) -> float:
    """Run ever larger batches for as long as the system asks. Gives the last one's tasks a second."""
    left, count = system.warm_up_seconds * scale, 2
    system.run(workload, count)  # These pay for imports and connections, so their rate says nothing.
    while True:
        seconds = system.run(workload, count)
        left -= seconds
        if left <= 0:
            return count / seconds
        # The last batch must not be a small remainder, whose rate would say little.
        count = max(count, min(count * 4, math.ceil(left * count / seconds)))


@contextmanager
def _checking_calls(models: ModelServer, workload: Workload, tasks: int) -> Iterator[None]:
    before, expected = models.calls(), tasks * workload.model_calls
    yield
    if (made := models.calls() - before) != expected:
        raise RuntimeError(f"{tasks} tasks of {workload.name} should make {expected} model calls, but made {made}")


def _growth(before: Mapping[str, float], after: Mapping[str, float], per: float) -> Usage:
    return Usage({name: (amount - before.get(name, 0)) / per for name, amount in after.items()})
