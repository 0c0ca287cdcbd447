"""`python -m bench.gateway`: how long the gateway takes to answer, with many tasks stored.

The disputes samples run once. Their histories are then stored again under new IDs, spread over 30 days.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx2
import psutil

from planbus.core.limits import DAY
from planbus.trail.database import make_engine
from planbus.trail.reading import Trail
from planbus.trail.writing import decode_heading, store_records

PLANBUS = [sys.executable, "-m", "planbus_services.cli"]
TARGET_MS, REQUESTS, BATCH = 100, 20, 20_000


def fill(data: Path, count: int) -> None:
    subprocess.run([*PLANBUS, "demo", "disputes", "--data", data], check=True, capture_output=True)
    trail = Trail(make_engine(str(data / "audit.sqlite")), "default")
    samples, batch = [(item, trail.records(item.uid)) for item in trail.latest()], []
    for number, (item, records) in zip(range(count), cycle(samples)):
        for record in records:
            copy = record.replace(item.uid, f"0-{number:023x}").replace(f'"{item.task_id}"', f'"copy-{number}"')
            heading = decode_heading(copy)
            heading.at -= (count - number) * 30 * DAY * 1000 // count
            batch.append((heading, copy))
        if len(batch) > BATCH or number == count - 1:
            store_records(trail.engine, trail.space, batch)
            batch = []
    trail.engine.dispose()


@contextmanager
def console(data: Path) -> Iterator[tuple[httpx2.Client, psutil.Process]]:
    command = [*PLANBUS, "console", "disputes", "--data", str(data), "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout
            ready = json.loads(child.stdout.readline())
            headers = {"Authorization": f"Bearer {ready['token']}"}
            with httpx2.Client(base_url=ready["gateway"], headers=headers, timeout=600, trust_env=False) as web:
                yield web, psutil.Process(child.pid)
        finally:
            child.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.gateway", description=__doc__)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--data", type=Path, help="a folder to fill, or one that an earlier run filled")
    options = parser.parse_args()
    with TemporaryDirectory(prefix="bench-") as scratch:
        if not (data := options.data or Path(scratch, "data")).exists():
            fill(data, options.tasks)
        with console(data) as (web, server):
            while server.cpu_percent(1) > 5:  # it counts the week's usage as it starts
                pass
            print(f"Starting took {sum(server.cpu_times()[:2]):.1f} s of CPU.\n")
            stored = sum(web.get("/v1/counts").json().values())
            task_id = f"copy-{stored // 2}"
            paths = {
                "The list, as a page": "/console/tasks",
                "The list, as JSON": "/v1/tasks",
                "A task, as a page": f"/console/task?id={task_id}",
                "A task, as JSON": f"/v1/tasks/{task_id}",
                "The inbox, as a page": "/console/inbox",
                "A state that no task is in": "/console/tasks?state=terminated",
                "A search that reads every task": "/v1/tasks?q=nowhere",
                "Usage of seven days": "/v1/usage",
            }
            print(
                f"| With {stored:,} tasks, ms | First | Median | CPU | Median in {TARGET_MS} |\n|---|---|---|---|---|"
            )
            for name, path in paths.items():
                first, before = _time(web, path), sum(server.cpu_times()[:2])
                usual = median(_time(web, path) for _ in range(REQUESTS))
                cpu = (sum(server.cpu_times()[:2]) - before) * 1000 / REQUESTS
                print(
                    f"| {name} | {first:.0f} | {usual:.0f} | {cpu:.0f} | {'yes' if usual <= TARGET_MS else '**no**'} |"
                )


def _time(web: httpx2.Client, path: str) -> float:
    began = time.perf_counter()
    web.get(path).raise_for_status()
    return (time.perf_counter() - began) * 1000


if __name__ == "__main__":
    main()
