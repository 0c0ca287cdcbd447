"""`/metrics`, `/livez` and `/readyz`. A thread serves them, so that they can tell of a blocked event loop."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from http.server import ThreadingHTTPServer
from typing import Any, TypeVar

from prometheus_client import MetricsHandler

from planbus.errors import PlanbusError
from planbus.service import Service
from planbus.space import Space
from planbus.telemetry import backlog, metrics
from planbus.telemetry.settings import WatchSettings

T = TypeVar("T")

ANSWER_SECONDS = 2
MEASURE_SECONDS = 5


class Observer:
    """Its methods block, and run on the server's threads."""

    def __init__(self, space: Space, services: Sequence[Service], stuck_seconds: float) -> None:
        self._space, self._services, self._stuck_seconds = space, services, stuck_seconds
        self._loop = asyncio.get_running_loop()
        self.survey = backlog.Survey(space)

    def _ask(self, question: Coroutine[Any, Any, T], seconds: float = ANSWER_SECONDS) -> T:
        future = asyncio.run_coroutine_threadsafe(question, self._loop)
        try:
            return future.result(seconds)
        finally:
            future.cancel()

    def why_not_alive(self) -> str:
        """An outage is no reason: a restart would not end it."""
        try:
            return self._ask(asyncio.sleep(0, ""))
        except TimeoutError:
            return "its event loop is blocked"

    def why_not_ready(self) -> str:
        if problem := self.why_not_alive() or ("" if self._services else "it is starting"):
            return problem
        for service in self._services:
            if not service.ready.is_set() or service.stopping:
                return f"{service.name} is {'draining' if service.stopping else 'starting'}"
            if problem := service.why_stuck(self._stuck_seconds):
                return f"{service.name} {problem}"
        try:
            # An idle consumer sees no difference between a quiet topic and a broker that is away.
            self._ask(self._space.bus.ends(self._space.topics.packs))
        except TimeoutError:
            return "Kafka does not answer"
        return ""

    def set_gauges(self) -> None:
        space = self._space.settings.space
        for gauge in metrics.GAUGES:
            gauge.clear()
        with suppress(TimeoutError):
            self._ask(self._report())
        for service in self._services:
            metrics.STUCK.labels(space, service.name).set(bool(service.why_stuck(self._stuck_seconds)))
            metrics.CPU_SECONDS.labels(space, service.name).set(time.process_time())
        # The audit sink is off every task's path, and is there when an agent has no replica to speak for it.
        if any(service.name == "audit" for service in self._services):
            with suppress(TimeoutError):
                self._ask(self.survey.refresh(), MEASURE_SECONDS)
            self.survey.report()

    async def _report(self) -> None:
        for service in self._services:
            service.report()


def _handler_for(observer: Observer) -> type[MetricsHandler]:
    probes, scraping = {"/livez": observer.why_not_alive, "/readyz": observer.why_not_ready}, threading.Lock()

    class Handler(MetricsHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                with scraping:
                    observer.set_gauges()
                    super().do_GET()
            elif path in probes:
                problem = probes[path]()
                self.send_response(503 if problem else 200)
                self.send_header("Content-Type", "text/plain; charset=utf-8")
                self.end_headers()
                self.wfile.write(f"{problem or 'ok'}\n".encode())
            else:
                self.send_error(404)

        def handle(self) -> None:
            with suppress(ConnectionError):  # a prober that has given up
                super().handle()

    return Handler


@asynccontextmanager
async def observed(space: Space, services: Sequence[Service]) -> AsyncIterator[None]:
    """Listen at PLANBUS_METRICS, if that is set. `services` may be filled in later."""
    settings = WatchSettings.from_environment()
    if settings.metrics is None:
        yield
        return
    host, _, port = settings.metrics.partition(":")
    observer = Observer(space, services, settings.stuck_seconds)
    try:
        server = ThreadingHTTPServer((host, int(port)), _handler_for(observer))
    except (OSError, OverflowError) as error:
        raise PlanbusError(f"PLANBUS_METRICS: cannot listen at {settings.metrics} ({error})") from None
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            observer.survey.close()
            await asyncio.to_thread(server.shutdown)
