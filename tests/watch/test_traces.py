"""One trace follows a task."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.trace import get_current_span
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from planbus.bus import header
from planbus.submissions import SUBMITTED, traceparent_of
from planbus.telemetry.context import read_traceparent
from tests.support.commands import planbus, write_lines
from tests.support.engine import engine, until
from tests.support.packs import one_agent, task, write_pack
from tests.watch.receiver import TRACE, TRACEPARENT, UPSTREAM, outline
from tests.watch.shop import shop

DECISION = ("process default.facts", [])
OTHER = f"00-{'a' * 32}-{'b' * 16}-01"


async def run(e, traceparent=TRACEPARENT, **context):
    headers = [("traceparent", traceparent.encode())] if traceparent else []
    e.space.bus.send(e.space.topics.tasks, 0, None, json.dumps(task(**context)).encode(), headers)
    await e.space.bus.acknowledged()
    return (await e.wait("t"))[0]


async def whole(otlp, e):
    """The spans, once every service has sent its own."""
    history = e.history()
    answers = [entry["fact"] for entry in history if entry["fact"]["type"] != "Progressed" and "run" in entry["fact"]]
    expected = 3 + len(history) + sum(1 + len(fact.get("calls", ())) for fact in answers)
    await until(lambda: len(otlp.spans) >= expected)
    return otlp.spans


def named(spans, name):
    return [span for span in spans if span.name == name]


async def test_one_trace_joins_the_upstream_every_service_and_every_call(tmp_path, otlp):
    with shop(tmp_path) as (pack, models, tool):
        async with engine(pack) as e:
            outcome = await run(e)
            spans, [published] = await whole(otlp, e), await e.records("default.results")
    assert {span.trace for span in spans} == {TRACE}
    assert {span.parent for span in spans} <= {span.id for span in spans} | {UPSTREAM}
    services = ("intake", "orchestrator", "planner", "validator", "agent.test.a", "audit")
    assert {span.service for span in spans} == {f"planbus.{name}" for name in services}
    # A command that took over half a second has said so, which is one more decision.
    steps = [span for span in spans if span.attributes.get("planbus.fact") != "Progressed"]
    below_the_workflow = [
        ("invoke_agent a", [("chat small", []), ("chat small", []), ("execute_tool look", []), DECISION]),
        *[("invoke_agent planner", [("chat planner", []), DECISION])] * 2,
        ("invoke_agent validator", [("chat validator", []), DECISION]),
        DECISION,
        ("process default.history", []),
    ]
    assert outline(steps) == [("process default.tasks", [("invoke_workflow job", below_the_workflow)])]

    chats, [workflow] = [s for s in spans if s.name.startswith("chat")], named(spans, "invoke_workflow job")
    assert {request.headers["traceparent"] for request in models.requests} == {span.traceparent for span in chats}
    assert tool.seen[0].headers["traceparent"] == named(spans, "execute_tool look")[0].traceparent
    assert header(published, "traceparent").decode() == workflow.traceparent
    tokens = "gen_ai.usage.input_tokens"
    assert sum(s.attributes[tokens] for s in chats) == workflow.attributes[tokens] == outcome["usage"]["input_tokens"]
    assert named(spans, "invoke_agent a")[0].attributes["messaging.destination.name"] == "default.work.agent.test.a"


@pytest.mark.parametrize(
    ("capture", "sensitive", "shown"), [("", [], False), ("true", [], True), ("true", ["card"], False)]
)
async def test_what_was_said_is_traced_only_on_request(tmp_path, otlp, monkeypatch, capture, sensitive, shown):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", capture)
    monkeypatch.setenv("SHOP_TOKEN", "a-secret-of-the-shop")
    with shop(tmp_path, sensitive=sensitive) as (pack, _, _):
        async with engine(pack) as e:
            await run(e, card="NUMBER a-secret-of-the-shop")
            await whole(otlp, e)
    for word in (b"PROMPT", b"GOAL", b"NUMBER", b"ARGUMENT", b"REPLY", b"ANSWER"):
        assert (word in otlp.received) == shown, word
    assert b"a-secret-of-the-shop" not in otlp.received


async def test_a_failure_marks_its_spans_without_its_message(tmp_path, otlp):
    code = "async def fail(step):\n    raise ValueError(step.data['card'])"
    pack = one_agent({"call": "agents:fail", "fields": ["card"]}, subtask={"max_retries": 0})
    async with engine(write_pack(tmp_path, pack, code)) as e:
        assert "NUMBER" in (await run(e, card="NUMBER"))["reason"]
        spans = await whole(otlp, e)
    errors = {span.name: span.attributes["error.type"] for span in spans if span.failed}
    assert errors == {"invoke_agent a": "error", "invoke_workflow job": "failed"}
    assert b"NUMBER" not in otlp.received


@pytest.mark.parametrize("exports", [False, True])
async def test_a_trace_that_is_not_recorded_here_still_reaches_tools_and_the_outcome(tmp_path, request, exports):
    traceparent = TRACEPARENT[:-1] + "0" if exports else TRACEPARENT
    otlp = request.getfixturevalue("otlp") if exports else None
    with shop(tmp_path) as (pack, models, tool):
        async with engine(pack) as e:
            await run(e, traceparent)
            [published] = await e.records("default.results")
    passed = {seen.headers["traceparent"] for seen in (*models.requests, *tool.seen)}
    passed.add(header(published, "traceparent").decode())
    assert {(value[3:35], value[-2:]) for value in passed} == {(TRACE, traceparent[-2:])}
    assert not (otlp and otlp.spans)


def test_a_command_sends_its_spans_before_it_ends_and_an_agents_own_join_them(tmp_path, otlp):
    code = """
    from opentelemetry import trace as otel
    def own(step):
        with otel.get_tracer("shop").start_as_current_span("my own"):
            return Result("carrier", 1)
    """
    pack, tasks = write_pack(tmp_path, one_agent({"call": "agents:own"}), code), write_lines(tmp_path / "t", [task()])
    planbus("run", pack, tasks, env={"OTEL_BSP_SCHEDULE_DELAY": 60_000, "OTEL_SERVICE_NAME": "shop"})
    [(root, _)] = outline(otlp.spans, "")
    assert root == "process default.tasks"
    assert named(otlp.spans, "my own")[0].parent == named(otlp.spans, "invoke_agent a")[0].id
    assert {(span.service, span.trace) for span in otlp.spans} == {("shop", otlp.spans[0].trace)}


def event(**more):
    return {"specversion": "1.0", "type": SUBMITTED, "data": task(), **more}


@pytest.mark.parametrize(
    ("body", "headers", "expected"),
    [
        (task(), {"traceparent": TRACEPARENT.encode()}, TRACEPARENT),
        (task(), {"ce_type": SUBMITTED.encode(), "ce_traceparent": TRACEPARENT.encode()}, TRACEPARENT),
        (event(traceparent=TRACEPARENT), {}, TRACEPARENT),
        (event(traceparent=OTHER), {"traceparent": TRACEPARENT.encode()}, TRACEPARENT),
        (event(traceparent=TRACEPARENT), {"traceparent": b"\xff\x00"}, TRACEPARENT),
        (event(traceparent=[1]), {"traceparent": None}, ""),
        (task(traceparent=OTHER), {}, ""),
    ],
)
def test_the_upstreams_trace_is_found_wherever_clients_put_it(body, headers, expected):
    assert traceparent_of(SimpleNamespace(value=json.dumps(body).encode(), headers=list(headers.items()))) == expected


def digits(count):
    return st.text("0f1g", min_size=count - 1, max_size=count + 1) | st.sampled_from(
        ["0" * count, "f" * count, "1" * count]
    )


@given(st.tuples(digits(2), digits(32), digits(16), digits(2)).map("-".join))
def test_a_traceparent_is_taken_where_opentelemetry_takes_it(text):
    theirs = get_current_span(TraceContextTextMapPropagator().extract({"traceparent": text})).get_span_context()
    expected = f"00-{theirs.trace_id:032x}-{theirs.span_id:016x}-{theirs.trace_flags:02x}" if theirs.is_valid else ""
    assert read_traceparent(text) == expected
