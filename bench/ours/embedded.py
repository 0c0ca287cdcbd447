"""`planbus run` on a file of tasks, timed from its start to its exit."""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from bench.ours.deployed import PLANBUS
from bench.ours.packs import pack_for, write_pack
from bench.workloads import CONCLUSION, context, functions


def embedded_rate(count: int) -> float:
    workload = functions()
    tasks = ({"task_id": f"task-{n}", "task_type": workload.name, "context": context(n)} for n in range(count))
    with TemporaryDirectory(prefix="bench-") as name:
        folder = Path(name)
        (folder / "tasks.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(tasks))
        pack = write_pack(folder / "pack", pack_for([workload], ""))
        start = time.perf_counter()
        command = [*PLANBUS, "run", str(pack), str(folder / "tasks.jsonl"), "--data", str(folder / "data"), "--json"]
        printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        seconds = time.perf_counter() - start
    if [outcome["conclusion"] for outcome in msgspec.json.Decoder().decode_lines(printed)] != [CONCLUSION] * count:
        raise RuntimeError("planbus run gave wrong outcomes")
    return count / seconds
