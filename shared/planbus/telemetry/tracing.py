"""Where the services meet tracing. With no exporter this is all there is: the upstream's trace is only passed on."""

import logging
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from planbus.bus import Record
from planbus.core.calls import Call
from planbus.core.facts import Accepted, Fact, Refused
from planbus.core.fold import Folded
from planbus.settings import Settings

if TYPE_CHECKING:
    from planbus.worker.runs import Run

log = logging.getLogger("planbus")

NO_SPAN = nullcontext()
Block = AbstractContextManager[object]


class Tracing:
    def accepting(self, read: Sequence[tuple[Record, Accepted | Refused]]) -> Block:
        """While intake takes tasks in. Each `Accepted` leaves with the `traceparent` that its task goes on from."""
        return NO_SPAN

    def decided(self, folded: Folded, fact: Fact, record: Record, since_ns: int) -> str:
        """After a decision for a task that has a trace. Gives the `traceparent` for its outcome."""
        return folded.decision.task.traceparent

    def running(self, run: "Run") -> Block:
        return NO_SPAN

    def calling(self, run: "Run", call: Call) -> Block:
        return NO_SPAN

    def consuming(self, records: Sequence[Record]) -> Block:
        """While a batch is handled, of which some records have a `traceparent` header."""
        return NO_SPAN

    def serving(self, request: dict[str, str | int]) -> Block:
        """While the gateway answers. `request` has the `method`, and by the end the `route` and `status`."""
        return NO_SPAN


def start_tracing(settings: Settings, service: str) -> Tracing:
    def variable(*names: str) -> str:
        return next((value for name in names if (value := os.environ.get(f"OTEL_{name}", "").strip().lower())), "")

    has_endpoint = variable("EXPORTER_OTLP_TRACES_ENDPOINT", "EXPORTER_OTLP_ENDPOINT")
    exporter = variable("TRACES_EXPORTER") or ("otlp" if has_endpoint else "none")
    if exporter == "none" or variable("SDK_DISABLED") == "true":
        return Tracing()
    protocol = variable("EXPORTER_OTLP_TRACES_PROTOCOL", "EXPORTER_OTLP_PROTOCOL") or "http/protobuf"
    if (exporter, protocol) != ("otlp", "http/protobuf"):
        log.warning("no traces are sent: planbus speaks otlp over http/protobuf, not %s over %s", exporter, protocol)
        return Tracing()
    from planbus.telemetry.spans import Spans  # the SDK takes a quarter of a second to import

    return Spans(settings, service)
