"""A peer as a `System`: its database, and worker processes that share the tasks evenly."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import psycopg

from bench.child import Child
from bench.workloads import Workload, waiting
from planbus.servers import postgres

# One Kafka broker acknowledges without an fsync, so PostgreSQL may too.
POSTGRES_SETTINGS = {"synchronous_commit": "off"}


@dataclass
class Peer:
    workers: Sequence[Child]
    servers: Mapping[str, int]
    stored_bytes: Callable[[], int]
    warm_up_seconds: float = 1
    _tasks: int = 0

    def run(self, workload: Workload, count: int) -> float:
        start = time.perf_counter()
        self._share("run", workload, count, self.workers)
        return time.perf_counter() - start

    def alone(self, workload: Workload, count: int) -> list[float]:
        return self._share("alone", workload, count, self.workers[:1])

    def hold(self, count: int) -> None:
        self._share("hold", waiting(), count, self.workers)

    def pids(self) -> Mapping[str, int]:
        return {**self.servers, **{f"worker.{number}": worker.pid for number, worker in enumerate(self.workers)}}

    def _share(self, verb: str, workload: Workload, count: int, workers: Sequence[Child]) -> list[float]:
        first, self._tasks = self._tasks, self._tasks + count
        for number, worker in enumerate(workers):
            worker.send([verb, asdict(workload), [first + number, self._tasks, len(workers)]])
        return [seconds for worker in workers for seconds in worker.receive()]


@contextmanager
def on_postgres(engine: str, count: int, folder: Path, model_url: str) -> Iterator[Peer]:
    with postgres(folder, POSTGRES_SETTINGS) as server:
        if server.pid is None:
            raise RuntimeError("PostgreSQL is in a container, where it cannot be measured. Set PLANBUS_SERVERS=native.")

        def stored_bytes() -> int:
            with psycopg.connect(server.address) as connection:
                [(size,)] = connection.execute("SELECT pg_database_size(current_database())")
                return int(size)

        with _workers(engine, count, server.address, model_url) as workers:
            yield Peer(workers, {"postgres": server.pid}, stored_bytes)


@contextmanager
def on_sqlite(engine: str, folder: Path, model_url: str) -> Iterator[Peer]:
    file = folder / "checkpoints.db"

    def stored_bytes() -> int:
        with closing(sqlite3.connect(file)) as connection:
            [(size,)] = connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            return int(size)

    with _workers(engine, 1, str(file), model_url) as workers:
        yield Peer(workers, {}, stored_bytes)


@contextmanager
def _workers(engine: str, count: int, database: str, model_url: str) -> Iterator[list[Child]]:
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(Child(f"bench.peers.{engine}"))) for _ in range(count)]
        for worker in workers:
            worker.send([database, model_url])
            worker.receive()  # One at a time, or they would race to create the tables.
        yield workers
