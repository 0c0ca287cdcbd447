"""Which deliveries start a review."""

import json
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planbus.pack.loading import load_pack
from planbus.webhooks import BODY_BYTES, Refused, receive
from planbus_packs import bundled
from tests.packs.forges import SECRET, delivery, github_event, gitlab_event

PACK = load_pack(bundled()["code_review"], with_code=False).pack
COMMIT = "a1" * 20
EVENTS = {"github": ("pull_request", github_event), "gitlab": ("merge_request", gitlab_event)}
each_service = pytest.mark.parametrize("service", EVENTS)


@pytest.fixture(scope="module", autouse=True)
def secrets():
    with pytest.MonkeyPatch.context() as patch:
        for service in EVENTS:
            patch.setenv(f"{service.upper()}_WEBHOOK_SECRET", SECRET)
        yield


def send(service, payload, event=None, secret=SECRET):
    return receive(PACK, service, *delivery(service, event or EVENTS[service][0], payload, secret))


def refusal(call, *arguments, **options):
    with pytest.raises(Refused) as raised:
        call(*arguments, **options)
    return raised.value.status


@pytest.mark.parametrize(
    ("service", "payloads"),
    [
        ("github", [github_event(COMMIT, a) for a in ("opened", "reopened", "synchronize", "ready_for_review")]),
        ("gitlab", [
            gitlab_event(COMMIT),
            gitlab_event(COMMIT, "reopen"),
            gitlab_event(COMMIT, "update", oldrev="b" * 40),
            gitlab_event(COMMIT, "update", {"draft": {"previous": True, "current": False}}),
        ]),
    ],
)  # fmt: skip
def test_every_event_about_one_commit_gives_the_same_task(service, payloads):
    first, *others = (send(service, payload).task for payload in payloads)
    repository = "shop/orders" if service == "github" else "42"
    assert first["context"] == {"source": service, "repository": repository, "number": 5, "commit": COMMIT}
    assert others == [first] * 3
    assert send(service, EVENTS[service][1](COMMIT[:-1] + "0")).task["task_id"] != first["task_id"]


@pytest.mark.parametrize(
    ("service", "event", "payload", "reason"),
    [
        ("github", "ping", {"zen": "Hello."}, "a ping event"),
        ("github", None, github_event(COMMIT, "labeled"), "labeled brings no new code"),
        ("github", None, github_event(COMMIT, "synchronize", state="closed"), "is closed"),
        ("github", None, github_event(COMMIT, draft=True), "draft"),
        ("gitlab", "push", {"object_kind": "push"}, "a push event"),
        ("gitlab", None, gitlab_event(COMMIT, "approved"), "approved brings no new code"),
        ("gitlab", None, gitlab_event(COMMIT, "update", {"title": {}}), "update brings no new code"),
        ("gitlab", None, gitlab_event(COMMIT, state="merged"), "is merged"),
        ("gitlab", None, gitlab_event(COMMIT, work_in_progress=True), "draft"),
        ("gitlab", None, gitlab_event(COMMIT, last_commit=None), "no commit"),
    ],
)
def test_an_ignored_delivery_is_told_why(service, event, payload, reason):
    answer = send(service, payload, event)
    assert answer.task is None
    assert reason in answer.ignored


def test_github_may_send_a_form():
    payload = github_event(COMMIT, title="a+b & c")
    assert send("github", urlencode({"payload": json.dumps(payload)}).encode()) == send("github", payload)


@each_service
def test_a_delivery_must_prove_its_sender(service, monkeypatch):
    payload = EVENTS[service][1](COMMIT)
    assert refusal(send, service, payload, secret="wrong é") == 401
    assert refusal(receive, PACK, service, {}, json.dumps(payload).encode()) == 401
    monkeypatch.setenv(f"{service.upper()}_WEBHOOK_SECRET", "")
    assert refusal(send, service, payload, secret="") == 503


def test_a_signature_covers_the_body():
    headers, body = delivery("github", "pull_request", github_event(COMMIT))
    assert refusal(receive, PACK, "github", headers, body.replace(b'"number": 5', b'"number": 6')) == 401


@each_service
def test_a_malformed_delivery_is_refused(service):
    for payload in (b"", b"\xff", b"[]", b'{"a":' * 50_000, EVENTS[service][1]("../user")):
        assert refusal(send, service, payload) == 400
    assert refusal(send, service, b" " * (BODY_BYTES + 1)) == 413
    assert refusal(receive, PACK, "bitbucket", {}, b"{}") == 404


VALUES = st.none() | st.booleans() | st.integers() | st.text() | st.just([]) | st.just({})
KEYS = st.sampled_from(["number", "iid", "state", "draft", "head", "last_commit", "target_project_id", "oldrev"])


@each_service
@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_payload_gets_a_task_or_a_reason_or_a_400(service, changes):
    payload = EVENTS[service][1](COMMIT, **changes)
    try:
        answer = send(service, payload)
    except Refused:
        assert refusal(send, service, payload) == 400
    else:
        assert bool(answer.task) != bool(answer.ignored)
