"""Measure the peers alone: `python -m bench.peers [MEASUREMENT ...] [--peer NAME] [--scale 0.2]`."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial

from bench import measure, workloads
from bench.peers import EMBEDDED_PEER, PEERS
from bench.system import Launch

# A peer's memory grows in step with its open tasks, and opening more would take most of the run.
OPEN_TASKS = 2_000


def _throughput(workload: workloads.Workload, launch: Launch, scale: float) -> str:
    found = measure.throughput(launch, workload, scale)
    return (
        f"{found.tasks_per_second:.1f} tasks/s over {found.tasks}, each with "
        f"{found.cpu_seconds_per_task.total * 1e3:.1f} ms of CPU and {found.stored_bytes_per_task / 1e3:.1f} KB stored"
    )


def _alone(launch: Launch, scale: float) -> str:
    return f"{measure.latency(launch, workloads.disputes(), scale) * 1e3:.1f} ms"


def _chains(launch: Launch, scale: float) -> str:
    workload = workloads.chains()
    seconds = measure.latency(launch, workload, scale)
    return f"{seconds:.2f} s, {seconds / workload.critical_path - 1:.1%} over the critical path"


def _waiting(launch: Launch, scale: float) -> str:
    usage = measure.open_task_memory(launch, scale, OPEN_TASKS)
    shares = ", ".join(f"{name} {size / 1e3:.1f}" for name, size in usage.by_process.items())
    return f"{usage.total / 1e3:.1f} KB an open task ({shares})"


def _idle(launch: Launch, scale: float) -> str:
    found = measure.idle(launch, scale)
    return f"{found.memory_bytes.total / 1e6:.0f} MB, {found.cores.total:.1%} of a core"


Measurement = Callable[[Launch, float], str]

# Only throughput can gain from a second worker.
THROUGHPUTS: dict[str, Measurement] = {
    "disputes": partial(_throughput, workloads.disputes()),
    "functions": partial(_throughput, workloads.functions()),
    "fanout": partial(_throughput, workloads.fanout()),
}
OTHERS: dict[str, Measurement] = {"alone": _alone, "chains": _chains, "waiting": _waiting, "idle": _idle}


def _runs() -> Iterator[tuple[str, str, int, Callable[[float], str]]]:
    for name, measurement in (THROUGHPUTS | OTHERS).items():
        for peer, launches in PEERS.items():
            for workers in launches if name in THROUGHPUTS else [1]:
                yield name, peer, workers, partial(measurement, launches[workers])
    yield "embedded", "LangGraph", 1, partial(_throughput, workloads.functions(), EMBEDDED_PEER)


def main() -> None:
    names = [*THROUGHPUTS, *OTHERS, "embedded"]
    parser = argparse.ArgumentParser(prog="python -m bench.peers", description="Measure the peers alone.")
    parser.add_argument("measurements", nargs="*", default=names, help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--peer", choices=PEERS)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every duration and count")
    options = parser.parse_args()
    if unknown := set(options.measurements) - set(names):
        parser.error(f"no measurement is named {', '.join(sorted(unknown))}; choose from {', '.join(names)}")
    if options.scale <= 0:
        parser.error("--scale must be above 0")
    for name, peer, workers, run in _runs():
        if name in options.measurements and options.peer in (None, peer):
            print(f"{name:<10} {peer:<9} x{workers}  {run(options.scale)}", flush=True)


if __name__ == "__main__":
    main()
