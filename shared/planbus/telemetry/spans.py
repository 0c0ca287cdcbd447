"""The spans of a task, and how they hang together.

    process tasks                 intake, below the upstream's span
      invoke_workflow             the whole task; the orchestrator sends it when the task ends
        invoke_agent              one command
          chat, execute_tool, retrieval
          process facts           the decision that its answer led to
        process facts             any other decision
        process history           the audit sink stores the outcome

Only intake's span is named in a fact. The IDs of the workflow and the commands derive from what the facts hold anyway.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from opentelemetry.trace import Span, SpanKind

from planbus.bus import Record, header
from planbus.bus.topics import Topics
from planbus.core.calls import Call
from planbus.core.commands import Command
from planbus.core.facts import Accepted, Fact, Refused, Reply
from planbus.core.fold import Folded
from planbus.core.states import FAILED
from planbus.settings import Settings
from planbus.submissions import traceparent_of as upstream_of
from planbus.telemetry import context, conventions
from planbus.telemetry.meters import result_of
from planbus.telemetry.tracer import Tracer, current, fail, is_sampled, traceparent_of, within
from planbus.telemetry.tracing import NO_SPAN, Block, Tracing

if TYPE_CHECKING:
    from planbus.worker.runs import Run


class Spans(Tracing):
    def __init__(self, settings: Settings, service: str) -> None:
        topics, self._service = Topics(settings.space), service
        self._tracer = Tracer(settings.space, service)
        system = "kafka" if settings.kafka else "planbus"
        self._messaging = conventions.messaging(system, topics.source(service), topics.group(service))
        self._captures = os.environ.get(conventions.CAPTURE_CONTENT, "").lower() in ("true", "span_only")

    def _process(self, record: Record, task_id: str, parent: str, at_ns: int | None = None) -> Span:
        name, attributes = conventions.process(record, task_id)
        return self._tracer.start((name, self._messaging | attributes), SpanKind.CONSUMER, parent, at_ns=at_ns)

    @contextmanager
    def accepting(self, read: Sequence[tuple[Record, Accepted | Refused]]) -> Iterator[None]:
        spans = []
        for record, fact in read:
            if isinstance(fact, Accepted):
                span = self._process(record, fact.task_id, fact.traceparent)
                # A trace that starts here and is not sampled need not travel at all.
                fact.traceparent = traceparent_of(span) if span.is_recording() or fact.traceparent else ""
            else:
                fail(span := self._process(record, fact.task_id, upstream_of(record)), "refused")
            spans.append(span)
        yield
        for span in spans:
            span.end()

    def decided(self, folded: Folded, fact: Fact, record: Record, since_ns: int) -> str:
        task = folded.decision.task
        if not is_sampled(task.traceparent):
            return task.traceparent
        workflow = within(task.traceparent, task.uid)
        parent = workflow
        if isinstance(fact, Reply) and fact.started_at:
            parent = within(workflow, _run_name(fact, fact.started_at))
        span = self._process(record, task.task_id, parent, since_ns)
        span.set_attributes({"planbus.fact": type(fact).__name__, "planbus.task.state": str(task.state)})
        span.end()
        if folded.outcome:
            named, began = conventions.workflow(task), task.accepted_at * 1_000_000
            span = self._tracer.start(named, SpanKind.INTERNAL, task.traceparent, known_as=task.uid, at_ns=began)
            if task.state is FAILED:
                fail(span, "failed")
            span.end()
        return workflow

    def running(self, run: "Run") -> Block:
        return self._running(run) if is_sampled(run.command.traceparent) else NO_SPAN

    @contextmanager
    def _running(self, run: "Run") -> Iterator[None]:
        command = run.command
        name, attributes = conventions.agent(command, self._service)
        parent, own = within(command.traceparent, command.uid), _run_name(command, run.started_at)
        named = name, self._messaging | attributes
        with current(self._tracer.start(named, SpanKind.CONSUMER, parent, known_as=own)) as span:
            yield
            span.set_attribute("planbus.result", result := result_of(run.ending) if run.ending else "stopped")
            if result not in ("done", "paused", "stopped"):
                fail(span, result)

    def calling(self, run: "Run", call: Call) -> Block:
        return self._calling(run, call) if is_sampled(run.command.traceparent) else NO_SPAN

    @contextmanager
    def _calling(self, run: "Run", call: Call) -> Iterator[None]:
        kind = SpanKind.CLIENT if call.kind == "model" else SpanKind.INTERNAL
        with current(self._tracer.start(conventions.call(call, run.pack), kind, context.traceparent.get())) as span:
            try:
                yield
            finally:
                span.set_attributes(conventions.answer(call))
                if call.status != "done":
                    fail(span, call.status)
                # A worker cannot mask a sensitive value that reached it inside another agent's result.
                if self._captures and not run.pack.sensitive:
                    scrubber = run.host.scrubber(run.command.revision)
                    span.set_attributes({k: scrubber.text(v.decode()) for k, v in conventions.content(call).items()})

    @contextmanager
    def consuming(self, records: Sequence[Record]) -> Iterator[None]:
        parents = ((record, context.read_traceparent(header(record, context.TRACEPARENT))) for record in records)
        spans = [self._process(r, (r.key or b"").decode(errors="replace"), p) for r, p in parents if is_sampled(p)]
        yield
        for span in spans:
            span.end()

    @contextmanager
    def serving(self, request: dict[str, str | int]) -> Iterator[None]:
        with current(self._tracer.start(("", {}), SpanKind.SERVER, context.traceparent.get())) as span:
            try:
                yield
            finally:
                status = int(request["status"])
                name, attributes = conventions.request(str(request["method"]), str(request["route"]), status)
                span.update_name(name)
                span.set_attributes(attributes)
                if status >= 500:
                    fail(span, str(status))


def _run_name(of: Reply | Command, started_at: int) -> str:
    """With the time, since a command that outlives its worker runs twice."""
    return f"{of.run}.{of.turn}@{started_at}"
