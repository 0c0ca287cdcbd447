"""OpenTelemetry's SDK, driven by `traceparent` texts, with span IDs that the caller may choose."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import blake2b

from opentelemetry import context as otel_context
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.trace import NonRecordingSpan, Span, SpanContext, SpanKind, StatusCode, TraceFlags

from planbus.telemetry import context
from planbus.telemetry.conventions import ERROR, Named

QUEUE = 50_000
"""The SDK's own 2,048 spans are less than a second of a busy orchestrator's."""

_chosen: ContextVar[int] = ContextVar("span_id", default=0)


def span_id(name: str) -> int:
    """Any process can work out the ID of a span that has a name, so no fact or command has to carry it."""
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest()) or 1


def within(traceparent: str, name: str) -> str:
    """The span of that name, in the same trace."""
    return f"{traceparent[:36]}{span_id(name):016x}{traceparent[52:]}"


def is_sampled(traceparent: str) -> bool:
    return bool(traceparent) and int(traceparent[-1], 16) % 2 == 1


def traceparent_of(span: Span) -> str:
    own = span.get_span_context()
    return f"00-{own.trace_id:032x}-{own.span_id:016x}-{own.trace_flags:02x}"


def fail(span: Span, error: str) -> None:
    """With the kind of error and no message, which could quote the task's data."""
    span.set_attribute(ERROR, error)
    span.set_status(StatusCode.ERROR)


@contextmanager
def current(span: Span) -> Iterator[Span]:
    """For outgoing requests, log lines and a pack's own spans. It ends the span."""
    ours, theirs = context.traceparent.set(traceparent_of(span)), otel_context.attach(trace.set_span_in_context(span))
    try:
        yield span
    finally:
        otel_context.detach(theirs)
        context.traceparent.reset(ours)
        span.end()


class _Ids(RandomIdGenerator):
    def generate_span_id(self) -> int:
        return _chosen.get() or super().generate_span_id()


class Tracer:
    def __init__(self, space: str, service: str) -> None:
        ours = {"service.name": f"planbus.{service}", "service.namespace": space}
        resource = Resource.create(ours).merge(OTELResourceDetector().detect())  # the user's variables win
        self._provider = TracerProvider(resource=resource, id_generator=_Ids())
        queue = None if os.environ.get("OTEL_BSP_MAX_QUEUE_SIZE") else QUEUE
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), max_queue_size=queue))
        self._tracer = self._provider.get_tracer("planbus")
        if service.startswith("agent.") and isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
            trace.set_tracer_provider(self._provider)  # for the spans of a pack's own code

    def start(self, named: Named, kind: SpanKind, parent: str, *, known_as: str = "", at_ns: int | None = None) -> Span:
        above = otel_context.Context()
        if parent:
            _, trace_id, parent_id, flags = parent.split("-")
            remote = SpanContext(int(trace_id, 16), int(parent_id, 16), True, TraceFlags(int(flags, 16)))
            above = trace.set_span_in_context(NonRecordingSpan(remote), above)
        token = _chosen.set(span_id(known_as) if known_as else 0)
        try:
            return self._tracer.start_span(named[0], above, kind, named[1], start_time=at_ns)
        finally:
            _chosen.reset(token)
