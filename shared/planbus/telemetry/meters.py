"""What a worker counts. Looking up a metric's labels costs as much as counting, so each is looked up once.

Every count starts at 0, since Prometheus sees no increase in a series that is born at 1.
"""

from typing import get_args

from planbus.core.calls import Call, CallStatus
from planbus.core.facts import Cause, Failed, Paused, Reply, Stopped
from planbus.telemetry import metrics
from planbus.worker.health import Health

RESULTS = ("done", "paused", "stopped", *get_args(Cause))


def result_of(reply: Reply) -> str:
    if isinstance(reply, Failed):
        return reply.cause
    return "paused" if isinstance(reply, Paused) else "stopped" if isinstance(reply, Stopped) else "done"


class DependencyMeters:
    def __init__(self, space: str, service: str, dependency: str) -> None:
        self._labels = labels = space, service, dependency
        self._seconds = metrics.CALL_SECONDS.labels(*labels)
        self._statuses = {status: metrics.CALLS.labels(*labels, status) for status in get_args(CallStatus)}
        self._usage = []
        if dependency.startswith("model:"):
            self._usage = [metrics.TOKENS.labels(*labels, kind) for kind in ("input", "output")]
            self._usage.append(metrics.COST.labels(*labels))
        self.in_flight = self.queued = 0
        self.healths: set[Health] = set()
        """One for each place that a revision has given the dependency."""

    def count(self, call: Call, seconds: float) -> None:
        self._seconds.observe(seconds)
        self._statuses[call.status].inc()
        if usage := call.usage:
            for counter, used in zip(self._usage, (usage.input_tokens, usage.output_tokens, usage.cost), strict=False):
                counter.inc(max(used, 0))  # a model's server may send any number

    def report(self) -> None:
        metrics.CALLS_IN_FLIGHT.labels(*self._labels).set(self.in_flight)
        metrics.CALLS_QUEUED.labels(*self._labels).set(self.queued)
        metrics.DEPENDENCY_UP.labels(*self._labels).set(all(health.is_up for health in self.healths))


class Meters:
    def __init__(self, space: str, service: str) -> None:
        self._labels = space, service
        self._results = {result: metrics.COMMANDS.labels(space, service, result) for result in RESULTS}
        self._seconds = metrics.COMMAND_SECONDS.labels(space, service)
        self._dependencies: dict[str, DependencyMeters] = {}

    def of(self, dependency: str) -> DependencyMeters:
        if dependency not in self._dependencies:
            self._dependencies[dependency] = DependencyMeters(*self._labels, dependency)
        return self._dependencies[dependency]

    def command(self, reply: Reply, seconds: float) -> None:
        self._results[result_of(reply)].inc()
        self._seconds.observe(seconds)

    def report(self, in_flight: int, capacity: int) -> None:
        metrics.IN_FLIGHT.labels(*self._labels).set(in_flight)
        metrics.CAPACITY.labels(*self._labels).set(capacity)
        metrics.RETRIES.labels(*self._labels)
        for dependency in self._dependencies.values():
            dependency.report()
