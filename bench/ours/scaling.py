"""One slow agent, scaled from one replica to four under a standing backlog, and back."""

import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bench.ours.deployed import PLANBUS, Broker, Deployment
from bench.ours.strain import deployed
from bench.workloads import CONCLUSION, Json

REPLICAS, SLOTS, CALL_SECONDS = 4, 10, 0.5
JOIN_SECONDS = 60


@dataclass
class Scaled:
    before: float
    after: float
    """Outcomes a second."""
    restarted: list[str]
    calls: int
    repeated: int


def scale_out(broker: Broker, seconds: float) -> Scaled:
    """Each rate is taken over about so many seconds."""
    window = round(seconds * SLOTS / CALL_SECONDS)
    count = 2 * (1 + REPLICAS) * window + 500  # so that no partition runs dry while it is measured
    with slow_tool() as (url, calls), deployed(broker, _pack(url)) as system, ExitStack() as added:
        upstream, processes, owed = system.upstream, system.state["processes"], count

        def take(outcomes: int) -> float:
            nonlocal owed
            owed, start = owed - outcomes, time.perf_counter()
            upstream.receive(outcomes, CONCLUSION)
            return outcomes / (time.perf_counter() - start)

        upstream.send(upstream.prepare("slow", count))
        take(4 * SLOTS)
        before = take(window)
        replicas = [added.enter_context(_replica(system)) for _ in range(REPLICAS - 1)]
        limit = time.monotonic() + JOIN_SECONDS
        while len({pid for pid, _ in calls}) < REPLICAS:
            if time.monotonic() > limit:
                raise RuntimeError(f"not every new replica had work after {JOIN_SECONDS} seconds")
            take(SLOTS)
        take(4 * REPLICAS * SLOTS)
        after = take(REPLICAS * window)
        replicas[0].terminate()  # scaling in must repeat nothing either
        take(owed)
        restarted = [name for name, pids in system.state["processes"].items() if pids != processes[name]]
        return Scaled(before, after, restarted, len(calls), len(calls) - len({task for _, task in calls}))


def _pack(url: str) -> Json:
    """The call is a read, which no write guard would keep from being made twice."""
    parameters = {"type": "object", "properties": {"pid": {}, "task": {}}}
    return {
        "name": "bench",
        "agents": {"slow": {"call": "agents:ask_slowly", "tools": ["ask"], "concurrency": SLOTS}},
        "tools": {"ask": {"effect": "read", "parameters": parameters, "http": {"url": f"{url}/{{pid}}/{{task}}"}}},
        "tasks": {"slow": {"playbook": [{"subtask_id": "s", "agent_type": "slow", "objective": ""}]}},
    }


@contextmanager
def _replica(system: Deployment) -> Iterator[subprocess.Popen[bytes]]:
    command = [*PLANBUS, "serve", "agent", f"--pack={system.data.with_name('pack')}", f"--data={system.data}"]
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def slow_tool() -> Iterator[tuple[str, list[list[str]]]]:
    """Gives its URL, and the process and task of each call so far."""
    calls: list[list[str]] = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version, wbufsize = "HTTP/1.1", -1

        def do_GET(self) -> None:
            calls.append(self.path.split("/")[1:])
            time.sleep(CALL_SECONDS)
            self.send_response(200)
            self.send_header("Content-Length", "2")
            self.end_headers()
            self.wfile.write(b"{}")

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = REPLICAS * SLOTS

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", calls
        finally:
            server.shutdown()
