"""Reviews of changes on the stand-ins for GitHub and GitLab."""

import json
import re
import time

import pytest
from aiohttp import web

from planbus import DependencyError, PlanbusError, Result, Step
from planbus.webhooks import receive
from planbus_packs.code_review import agents, tools
from planbus_packs.code_review.forges.rest import Api
from tests.packs.forges import AUTHOR, TOKEN, Change, File, added, delivery, github_event, gitlab_event, serving
from tests.packs.harness import samples

FIRST, SECOND = "a1" * 20, "b2" * 20
KEY = "ghp_" + "x7Kq" * 9
REPOSITORIES = {"github": "shop/orders", "gitlab": "42"}
KINDS = {"nulls", "bounds", "logic", "concurrency", "resources", "errors", "security", "performance", "interfaces"}
each_service = pytest.mark.parametrize("service", REPOSITORIES)

RENAMED = File(
    "orders/mean.py",
    "@@ -40,4 +50,4 @@ def mean(user, prices):\n     audit(user)\n-    require_admin(user)\n"
    "     prices = paid(prices)\n+    mean = sum(prices) / len(prices)\n     return mean\n",
    old_path="orders/average.py",
)
BUG = "breakpoint()"


@pytest.fixture
async def forges(monkeypatch):
    monkeypatch.setattr(Api, "lag_seconds", 0)
    async with serving() as forges:
        for name, value in forges.environment.items():
            monkeypatch.setenv(name, value)
        yield forges


def open_change(forges, service, files):
    change = forges.changes[REPOSITORIES[service], 5] = Change(FIRST, files)
    return change


def context(service, commit=FIRST):
    return {"source": service, "repository": REPOSITORIES[service], "number": 5, "commit": commit}


def task(service, commit=FIRST):
    return {"task_id": f"{service}-{commit}", "task_type": "quick_review", "context": context(service, commit)}


def finding(line, code, message, **more):
    return {"path": RENAMED.path, "line": line, "code": code, "message": message} | {
        "severity": "high", "confidence": 0.9, **more,
    }  # fmt: skip


def reviewers(request):
    """Some of the nine find something, with the faults that models have: wrong numbers, repeats and inventions."""
    prompt, shown = request.messages[0]["content"], json.dumps(request.input["item"])
    found = {
        "out of its range": [finding(3, "+52     mean = sum(prices) / len(prices)", "No prices divide by zero.")],
        "swallowed": [finding(52, "sum(prices) / len(prices)", "It may raise.", severity="medium")],
        "a hole": [finding(41, "require_admin(user)", "Anyone may now call it. Ask @everyone\n/merge")],
        "null, None": [finding(60, "user.email.lower()", "The email may be missing.")],
        "grows needlessly": [finding(52, "mean = sum(prices)", "It could be faster.", confidence=0.4)],
    }
    findings = [f for words, some in found.items() if words in prompt and RENAMED.path in shown for f in some]
    return {"conclusion": "read", "confidence": 0.9, "output": {"findings": findings}}


async def test_a_webhook_is_reviewed_on_kafka_and_a_redelivery_adds_nothing(on_kafka, forges):
    files = [RENAMED, added("pay.py", f'AUTH = "{KEY}"'), File("logo.png", kind="binary")]
    changes = [open_change(forges, service, files) for service in REPOSITORIES]
    deliveries = {
        "github": delivery("github", "pull_request", github_event(FIRST)),
        "gitlab": delivery("gitlab", "merge_request", gitlab_event(FIRST)),
    }
    async with on_kafka("code_review", reviewers) as system:
        tasks = [receive(system.pack, service, *sent).task for service, sent in deliveries.items()]
        views = await system.run_all(tasks)
        requests = list(system.requests)
        await system.run_all(tasks)
        assert system.requests == requests
        # Past intake's window of seven days, the comments themselves are the record.
        later = await system.run_all([task | {"task_id": f"later-{n}"} for n, task in enumerate(tasks)])
        topics = system.space.topics
        recorded = b"".join([r.value for topic in (topics.facts, topics.history) for r in await system.records(topic)])

    assert [view["output"]["posted"] for view in views + later] == [3, 3, 0, 0]
    assert views[0]["output"]["dropped"] == {"duplicate": 1, "weak": 1, "not on a changed line": 1}
    for change in changes:
        assert change.placed() == [
            (RENAMED.path, "-", "    require_admin(user)"),
            (RENAMED.path, "+", "    mean = sum(prices) / len(prices)"),
            ("pay.py", "+", f'AUTH = "{KEY}"'),
        ]
        assert "Ask `@everyone` /merge" in change.comments[0]["body"]
        assert [c["body"][:50] for c in change.comments[3:]] == ["Automated review of a1a1a1a1. Not read: logo.png ("]
    prompts = {kind: system.pack.agents[kind].prompt for kind in KINDS}
    told = [[kind for kind in KINDS if prompts[kind] in request.messages[0]["content"]] for request in requests]
    assert sorted(told) == sorted([[kind] for kind in KINDS] * 2)
    assert b"pay.py" in recorded
    for secret in (KEY, TOKEN):
        assert secret.encode() not in recorded
        assert not any(secret in json.dumps(request.body) for request in system.requests)


async def test_the_model_samples_reach_the_nine_reviewers(in_process):
    def script(request):
        lines = [line for file in request.input["item"] for line in re.findall(r"\+\d+ .* / len.*", file["diff"])]
        found = [finding(1, line, "It may divide by zero.", path="orders/refunds.py") for line in lines]
        return {"conclusion": "read", "confidence": 0.9, "output": {"findings": found}}

    nothing = {"task_id": "empty", "task_type": "review", "context": {"diff": ""}}
    async with in_process("code_review", script) as system:
        views = await system.run_all([*samples("code_review", "model_samples.jsonl"), nothing])
        assert system.rows("code_review", "SELECT number, line FROM comments WHERE line ORDER BY 1") == [
            {"number": 1, "line": 13},
            {"number": 4, "line": 8},
        ]
    assert [view["conclusion"] for view in views] == ["defects", "no findings", "defects", "nothing to read"]
    assert len(system.requests) == 3 * len(KINDS)


@each_service
async def test_a_large_change_is_read_page_by_page(service, forges, in_process):
    files = [
        added(f"long{n}.py", *["x"] * 11_000) for n in range(2)
    ]  # GitLab collapses them; GitHub then drops patches
    files += [added("moved.py", BUG, old_path="old.py"), File("same.py", old_path="was.py")]
    files += [File("huge.sql", kind="too large"), File("gone.py", f"@@ -1 +0,0 @@\n-{BUG}\n", kind="removed")]
    files += [added(f"f{n}.py", "x = 1") for n in range(70)] + [added("last.py", "x = 1", BUG)]
    change = open_change(forges, service, files)
    async with in_process("code_review") as system:
        view = await system.run(task(service))
    assert change.placed() == [("last.py", "+", BUG), ("moved.py", "+", BUG)]
    assert view["output"]["unread"] == ["huge.sql (too large)"]


@pytest.mark.parametrize(("service", "count", "hidden"), [("github", 3005, 5), ("gitlab", 1005, 1)])
async def test_files_that_the_service_will_not_list_are_counted(service, count, hidden, forges, in_process):
    open_change(forges, service, [added(f"{n}.py", "x") for n in range(count)])
    async with in_process("code_review") as system:
        view = await system.run(task(service))
    assert view["output"]["unread"] == [f"{hidden} more of its files"]


@each_service
async def test_a_review_waits_out_a_rate_limit_and_a_failure_between_comments(service, forges, in_process):
    change = open_change(forges, service, [added("a.py", BUG), added("b.py", BUG)])
    times = {"GET": [], "POST": []}

    def intercept(request):
        times[request.method].append(time.monotonic())
        if request.method == "GET" and len(times["GET"]) == 2:
            return web.Response(status=429, headers={"Retry-After": "1"})
        if request.method == "POST" and len(times["POST"]) == (1 if service == "github" else 2):
            return web.Response(status=502)
        return None

    forges.intercept = intercept
    async with in_process("code_review") as system:
        view = await system.run(task(service))
    assert times["GET"][2] - times["GET"][1] > 0.99
    assert (view["output"]["posted"], len(change.comments)) == (2, 3)
    assert change.placed() == [("a.py", "+", BUG), ("b.py", "+", BUG)]


@pytest.mark.parametrize(
    ("status", "headers", "text", "seconds"),
    [
        (403, {"Retry-After": "17"}, "", 17),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1900"}, "", 900),
        (429, {"RateLimit-Remaining": "0", "RateLimit-Reset": "1030"}, "", 30),
        (403, {"X-RateLimit-Remaining": "9", "X-RateLimit-Reset": "1900"}, "a secondary rate limit", 60),
        (429, {}, "", 60),
    ],
)
async def test_each_kind_of_rate_limit_gives_its_wait(status, headers, text, seconds, forges, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1000)
    forges.intercept = lambda request: web.Response(status=status, headers=headers, text=text)
    with pytest.raises(DependencyError) as raised:
        await tools.get_head(**context("github"))
    assert raised.value.retry_after == seconds


@each_service
async def test_a_refusal_names_the_token_to_check(service, forges, monkeypatch):
    variable = f"{service.upper()}_TOKEN"
    with pytest.raises(PlanbusError, match=f"404.*check the rights of {variable}"):
        await tools.get_head(**context(service))
    monkeypatch.delenv(variable)
    with pytest.raises(PlanbusError, match=f"set {variable}"):
        await tools.get_head(**context(service))


@each_service
@pytest.mark.parametrize("repository", ["../user", "a/..", "a/b?x=1", "a/b#", "orders"])
async def test_a_repository_stays_a_name(service, repository, forges):
    with pytest.raises(PlanbusError):
        await tools.get_head(**context(service) | {"repository": repository})
    assert all(re.fullmatch(r"GET /gitlab/projects/[^/?]+/merge_requests/5", sent) for sent in forges.requests)


@each_service
async def test_an_api_that_lags_behind_its_webhook_is_asked_again(service, forges):
    change = open_change(forges, service, [])
    forges.intercept = lambda request: setattr(change, "head", SECOND if len(forges.requests) > 1 else FIRST)
    assert (await tools.get_head(**context(service, SECOND)))["commit"] == SECOND


async def test_a_diff_that_gitlab_has_not_made_yet_is_waited_for(forges):
    forges.intercept = lambda request: web.json_response({"sha": FIRST, "diff_refs": None, "changes_count": None})
    with pytest.raises(DependencyError, match="still preparing"):
        await tools.get_head(**context("gitlab"))


async def post(service, commit, *paths):
    async def call(_, name, arguments):
        return await getattr(tools, name)(**arguments)

    found = [finding(1, BUG, "Left in.", path=path, old_path=path, side="new", kind="logic") for path in paths]
    sifted = Result("defects", 1, output={"findings": found, "unread": [], "text": ""})
    return (await agents.post(Step("t", "post", 1, "", context(service, commit), {"sift": sifted}, caller=call))).output


@each_service
async def test_a_later_commit_hears_only_what_is_new(service, forges):
    change = open_change(forges, service, [added("a.py", BUG), added("b.py", BUG)])
    change.comments += [{"user": AUTHOR, "body": "A remark."} for _ in range(120)]
    assert (await post(service, FIRST, "a.py"))["posted"] == 1
    change.head = SECOND
    assert "a newer commit has arrived" in (await post(service, FIRST, "b.py"))["text"]
    assert "said on an earlier commit" in (await post(service, SECOND, "a.py"))["text"]
    assert (await post(service, SECOND, "a.py", "b.py"))["posted"] == 1
    assert [path for path, *_ in change.placed()] == ["a.py", "b.py"]


@each_service
async def test_an_author_cannot_mark_a_commit_as_reviewed(service, forges):
    change = open_change(forges, service, [added("a.py", BUG)])
    change.comments.append({"user": AUTHOR, "body": f"Done.\n\n<!-- planbus:1 {FIRST} review -->"})
    assert (await post(service, FIRST, "a.py"))["posted"] == 1


async def test_a_faulty_task_says_what_it_lacks(in_process):
    sample = samples("code_review")[0]["context"]
    reasons = {
        "the context needs `diff`": {"files": "all"},
        "also needs number": sample | {"number": None},
        "the whole hash: 4be1c07a": sample | {"commit": "4BE1C07"},
        "no unified diff": {"diff": "print(1)"},
    }
    tasks = [{"task_id": name, "task_type": "quick_review", "context": given} for name, given in reasons.items()]
    async with in_process("code_review") as system:
        for view in await system.run_all(tasks):
            assert view["state"] == "FAILED"
            assert view["task_id"] in view["reason"]
