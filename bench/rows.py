"""Each measure: how it is taken, and the rows that it adds to the tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from bench import measure, tokens, workloads
from bench.ours import scaling, strain
from bench.ours.deployed import Broker
from bench.ours.embedded import embedded_rate
from bench.peers import EMBEDDED_PEER, PEERS
from bench.workloads import Workload

PEER_OPEN_TASKS = 2_000  # their memory grows in step with the count, and opening more would take minutes


@dataclass
class Row:
    measure: str
    ours: str
    against: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None
    rates: dict[str, float] = field(default_factory=dict)
    """Tasks a second by system, for the chart."""


@dataclass
class Bench:
    broker: Broker
    scale: float

    def count(self, full: int) -> int:
        return max(int(full * self.scale), 100)


def _each(figures: dict[str, float], spec: str, unit: str = "") -> str:
    return ", ".join(f"{name} {figure:{spec}}{unit}" for name, figure in figures.items())


def _rate_row(label: str, ours: float, peers: dict[str, float], times: float) -> Row:
    ratio, rates = ours / max(peers.values()), {"planbus": ours} | peers
    return Row(label, f"{ours:.1f}", _each(peers, ".1f"), f"{ratio:.2f}", f"{times} or more", ratio >= times, rates)


def throughput(label: str, workload: Workload, times: float, b: Bench) -> Iterator[Row]:
    ours = measure.throughput(b.broker.launcher(workload), workload, b.scale)
    best = {
        name: max(
            (measure.throughput(x, workload, b.scale) for x in launches.values()), key=lambda t: t.tasks_per_second
        )
        for name, launches in PEERS.items()
    }
    yield _rate_row(label, ours.tasks_per_second, {name: t.tasks_per_second for name, t in best.items()}, times)
    shares: dict[str, float] = {}
    for name, seconds in ours.cpu_seconds_per_task.by_process.items():
        group = name if name in ("kafka", "redis", "orchestrator", "audit", "intake", "driver") else "workers"
        shares[group] = shares.get(group, 0) + seconds * 1e3
    cpu = {name: t.cpu_seconds_per_task.total * 1e3 for name, t in best.items()}
    yield Row("... CPU for each, ms", f"{sum(shares.values()):.1f} ({_each(shares, '.1f')})", _each(cpu, ".1f"))
    stored = {name: t.stored_bytes_per_task / 1e3 for name, t in best.items()}
    yield Row("... stored for each, KB", f"{ours.stored_bytes_per_task / 1e3:.1f}", _each(stored, ".1f"))


def width(b: Bench) -> Iterator[Row]:
    found = {n: measure.throughput(b.broker.launcher(w), w, b.scale) for n in (20, 2000) for w in [workloads.fanout(n)]}
    cpu = [t.cpu_seconds_per_task.total * 1e6 / n for n, t in found.items()]
    stored = [t.stored_bytes_per_task / n for n, t in found.items()]
    for label, (narrow, wide) in {"CPU, µs,": cpu, "Stored bytes": stored}.items():
        row = f"{label} for each of 2,000 subtasks", f"{wide:.0f}", f"{narrow:.0f} at 20 subtasks"
        yield Row(*row, f"{wide / narrow:.2f}", "1.5 or less", wide <= 1.5 * narrow)


def _latencies(b: Bench, workload: Workload, *warmers: Workload) -> tuple[float, dict[str, float]]:
    ours = measure.latency(b.broker.launcher(workload, *warmers), workload, b.scale)
    return ours, {name: measure.latency(launches[1], workload, b.scale) for name, launches in PEERS.items()}


def alone(b: Bench) -> Iterator[Row]:
    ours, peers = _latencies(b, workloads.disputes())
    ratio, against = ours / min(peers.values()), _each({name: s * 1e3 for name, s in peers.items()}, ".1f")
    yield Row("One dispute alone, median ms", f"{ours * 1e3:.1f}", against, f"{ratio:.2f}", "2.5 or less", ratio <= 2.5)


def chains(b: Bench) -> Iterator[Row]:
    path = workloads.chains().critical_path
    ours, peers = _latencies(b, workloads.chains(), workloads.functions())
    against = _each({name: seconds / path - 1 for name, seconds in peers.items()}, ".1%")
    label = f"Eight uneven chains, over their critical path of {path:.2f} s"
    yield Row(label, f"{ours / path - 1:.1%}", against, "", "3% or less", ours <= path * 1.03)


def waiting(b: Bench) -> Iterator[Row]:
    used = measure.open_task_memory(b.broker.launcher(workloads.waiting()), b.scale)
    peers = {name: measure.open_task_memory(x[1], b.scale, PEER_OPEN_TASKS).total / 1e3 for name, x in PEERS.items()}
    ours = used.total / 1e3
    yield Row(
        "Memory for each of 10,000 open tasks, KB", f"{ours:.1f}", _each(peers, ".1f"), "", "25 or less", ours <= 25
    )


def embedded(b: Bench) -> Iterator[Row]:
    peer = measure.throughput(EMBEDDED_PEER, workloads.functions(), b.scale).tasks_per_second
    yield _rate_row("Embedded function tasks a second", embedded_rate(b.count(10_000)), {"LangGraph": peer}, 2)


def backlog(b: Bench) -> Iterator[Row]:
    without, beside = strain.beside_a_backlog(b.broker, b.count(20_000), b.count(1000))
    row = "Quick tasks beside a backlog of 20,000, p99 ms", f"{beside * 1e3:.1f}", f"{without * 1e3:.1f} without"
    yield Row(*row, f"{beside / without:.2f}", "2 or less", beside <= 2 * without)


def memory(b: Bench) -> Iterator[Row]:
    readings = strain.memory_over_time(b.broker, b.count(200_000))
    (early, first, redis_first), (late, last, redis_last) = readings[1], readings[-1]
    series = ", ".join(f"{size / 1e6:.0f}" for _, size, _ in readings)
    label = f"Memory of our processes after each fifth of {late:,} tasks, MB"
    yield Row(label, series, "the second reading", f"{last / first:.2f}", "flat", last <= first * 1.03)
    yield Row("... and of Redis, bytes for each task", f"{(redis_last - redis_first) / (late - early):.0f}")


def idle(b: Bench) -> Iterator[Row]:
    ours = measure.idle(b.broker.launcher(workloads.functions()), b.scale)
    peers = {name: measure.idle(launches[1], b.scale) for name, launches in PEERS.items()}
    size, kafka = ours.memory_bytes.total / 1e6, ours.memory_bytes.by_process["kafka"] / 1e6
    against = _each({name: found.memory_bytes.total / 1e6 for name, found in peers.items()}, ".0f")
    yield Row("Idle, with 13 services: MB", f"{size:.0f} (Kafka {kafka:.0f})", against)
    yield Row(
        "... share of a core", f"{ours.cores.total:.1%}", _each({n: f.cores.total for n, f in peers.items()}, ".1%")
    )


def recovery(b: Bench) -> Iterator[Row]:
    for where, most in {"in place": 4, "on another replica": 15}.items():
        seconds = strain.recovery(b.broker, b.count(10_000), in_place=where == "in place")
        label = f"Seconds until a killed orchestrator's 10,000 open tasks move, {where}"
        yield Row(label, f"{seconds:.1f}", target=f"{most} or less", met=seconds <= most)


def hanging(b: Bench) -> Iterator[Row]:
    count = b.count(600)
    calls, before, meanwhile = strain.beside_a_hanging_tool(b.broker, count)
    row = f"Calls to a hanging tool from {count} tasks", str(calls), f"{3 * count} with blind retries"
    yield Row(*row, f"{calls / (3 * count):.3f}", "0.1 or less", calls <= 0.3 * count)
    yield Row(
        "... other tasks' median ms",
        f"{meanwhile * 1e3:.1f}",
        f"{before * 1e3:.1f} before",
        f"{meanwhile / before:.2f}",
    )


def scaled(b: Bench) -> Iterator[Row]:
    found = scaling.scale_out(b.broker, max(10 * b.scale, 3))
    ratio = found.after / found.before
    row = "A slow agent's tasks a second, 4 replicas", f"{found.after:.1f}", f"{found.before:.1f} with 1"
    yield Row(*row, f"{ratio:.2f}", "3.5 or more", ratio >= 3.5)
    yield Row("... other services restarted", ", ".join(found.restarted) or "0", target="0", met=not found.restarted)
    yield Row("... calls repeated", f"{found.repeated} of {found.calls}", target="0", met=not found.repeated)


def token_counts(_: Bench) -> Iterator[Row]:
    ours, rereading = tokens.planner_input(24)
    row = "The planner's input tokens, 24 subtasks", str(ours), f"{rereading} reading all again after each"
    yield Row(*row, f"{1 - ours / rereading:.0%} less", "80% less", ours <= rereading / 5)
    few, many = (tokens.planner_input(count)[0] for count in (20, 200))
    yield Row("... 200 subtasks", str(many), f"{few} at 20", f"{many / few:.1f}", "10 or less", many <= 10 * few)
    narrow, whole = tokens.sub_agent_input()
    row = "Sub-agents' input tokens for a dispute", f"{narrow:.0f}", f"{whole:.0f} with the whole context"
    yield Row(*row, f"{1 - narrow / whole:.0%} less")
    mixed, strong = tokens.dispute_cost()
    row = "Cost of 1,000 disputes, small model for sub-agents", f"{mixed * 1e3:.2f}", f"{strong * 1e3:.2f} all strong"
    yield Row(*row, f"{1 - mixed / strong:.0%} less")


Measure = Callable[[Bench], Iterator[Row]]

TABLES: dict[str, dict[str, Measure]] = {
    "Speed": {
        "functions": partial(throughput, "Function tasks a second", workloads.functions(), 3),
        "disputes": partial(throughput, "Disputes a second", workloads.disputes(), 2),
        "fanout": partial(throughput, "Plans of 200 subtasks a second", workloads.fanout(), 2),
        "embedded": embedded,
        "width": width,
        "alone": alone,
        "chains": chains,
        "backlog": backlog,
        "scaling": scaled,
    },
    "Memory": {"waiting": waiting, "memory": memory, "idle": idle},
    "Faults": {"recovery": recovery, "hanging": hanging},
    "Tokens": {"tokens": token_counts},
}
