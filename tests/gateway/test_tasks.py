"""Submitting, finding, following and acting on tasks."""

import pytest

from planbus.api import Api, ApiError
from tests.gateway.shop import PHONE
from tests.support.commands import wait_for
from tests.support.packs import step, task


def refusal(status, call, *arguments, **named):
    with pytest.raises(ApiError) as raised:
        call(*arguments, **named)
    assert raised.value.status == status, raised.value
    return str(raised.value)


@pytest.mark.parametrize("name", ["plain", "a/b?c#d %2F+争议", "nul\0<b>", "x/detail", "...", "x" * 200])
def test_a_task_with_any_id_is_accepted_and_shown_as_its_outcome(g, name):
    answer = g.web.post("/v1/tasks", json=task(name, "quick"))
    assert (answer.status_code, answer.json()) == (202, {"task_id": name})
    assert g.api.task(name)["task_id"] == name  # at once, though it may not be stored yet
    *_, last = g.api.follow(name)
    (event,) = (e for e in g.call(g.values(g.space.topics.results)) if e["subject"] == name)
    assert last == g.api.task(name) == event["data"]


def test_the_same_task_runs_once_and_another_with_its_id_is_refused(g):
    first = g.api.run(task("once", "quick", n=1))
    event = {"specversion": "1.0", "type": "planbus.task.submitted", "data": task("once", "quick", n=1)}
    assert g.api.run(event) == first
    assert "different content" in refusal(409, g.api.submit, task("once", "quick", n=2))


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b'{"task_id": ', 422, "not valid JSON"),
        (b"[]", 422, "a task is a JSON object"),
        (b'{"task_type": "nonsense"}', 422, "the types are: quick, job"),
        (b'{"task_type": "quick", "contxt": {}}', 422, "contxt"),
        (b'{"task_type": "quick", "context": {"x": NaN}}', 422, "not valid JSON"),
        (b'{"task_type": "quick", "task_id": ".."}', 422, "choose another"),
        (b'{"task_type": "quick", "context": {"x": %b}}' % (b"[" * 9999 + b"]" * 9999), 422, "JSON|nests"),
        (b'{"task_type": "quick", "context": {"x": "%b"}}' % (b"x" * 600_000), 422, "too large"),
    ],
    ids=range(8),
)
def test_a_bad_task_is_refused_with_its_cause(g, body, status, words):
    answer = g.web.post("/v1/tasks", content=body)
    assert answer.status_code == status
    assert any(word in answer.json()["error"]["message"] for word in words.split("|"))


def test_a_wait_that_runs_out_leaves_the_task_running_and_its_stream_tells_the_rest(g):
    assert g.web.post("/v1/tasks?wait=0.2", json=task("waits", "slow")).status_code == 202
    changes = g.api.follow("waits")
    assert next(changes)["state"] != "SUCCEEDED"
    (g.folder / "waits").touch()
    assert [*changes][-1]["conclusion"] == "carrier"


def test_lists_are_paged_searched_and_filtered(g):
    names = [g.api.run(task(f"listed-{n}", "quick", city=f"Zürich {n % 2} 100%"))["task_id"] for n in range(5)]
    first = g.web.get("/v1/tasks", params={"q": "ZÜRICH", "limit": 3}).json()
    second = g.web.get("/v1/tasks", params={"q": "ZÜRICH", "limit": 3, "cursor": first["next"]}).json()
    assert ([row["task_id"] for row in first["items"] + second["items"]], second["next"]) == (names[::-1], None)
    assert [row["title"] for row in g.api.tasks("listed-4 100%")] == ["city: Zürich 0 100%"]
    assert not [*g.api.tasks("z_rich"), *g.api.tasks("zürich", state="FAILED"), *g.api.tasks("zürich", task_type="job")]
    assert g.web.get("/v1/counts").json()["SUCCEEDED"] == len([*g.api.tasks(state="SUCCEEDED")])


def test_an_approval_of_a_plan_that_has_changed_is_refused_and_history_names_each_actor(g):
    with Api(g.url, g.token_for("approver", name="ada")) as ada:
        seen = g.api.run(task("edited", "job"))
        assert "edited" in [row["task_id"] for row in g.web.get("/v1/inbox").json()["items"]]
        assert "nobody" in refusal(409, ada.edit, seen, put=[step("third", "nobody")])
        edited = ada.edit(seen, put=[step("second", "echo", objective="Look twice.")])
        assert "the plan is now" in refusal(409, ada.edit, seen, remove=["second"])
        assert "the plan has changed" in refusal(409, ada.approve, "edited", seen["tickets"][0])
        stale = edited["tickets"][0] | {"subject": seen["plan_hash"]}
        assert "the approval is for" in refusal(409, ada.approve, "edited", stale)
        ada.approve("edited", edited["tickets"][0], "fine")
        assert [*ada.follow("edited")][-1]["output"] == {"objective": "Look twice."}
        assert "has ended" in refusal(409, ada.cancel, "edited")
    done = [action for action in g.api.call("GET", "tasks", "edited", "detail")["actions"] if not action["refusal"]]
    assert [(a["type"], a["actor"], a["note"]) for a in done] == [("Edited", "ada", ""), ("Approved", "ada", "fine")]


def test_a_person_resolves_rejects_cancels_and_retries(g):
    (ticket,) = g.api.run(task("clash", "clash"))["tickets"]
    assert "must be one of" in refusal(409, g.api.resolve, "clash", ticket, "nobody")
    assert g.api.resolve("clash", ticket, "seller")["conclusion"] == "seller"
    (ticket,) = g.api.run(task("unwanted", "job"))["tickets"]
    assert g.api.reject("unwanted", ticket, "no")["reason"] == "rejected by owner: no"
    assert g.api.cancel(g.api.submit(task("dropped", "slow")))["state"] == "TERMINATED"
    assert g.api.run(task("broken", "broken"))["state"] == "FAILED"
    assert [*g.api.follow(g.api.retry("broken")["task_id"])][-1]["state"] == "SUCCEEDED"
    assert "has been retried" in refusal(409, g.api.retry, "broken")
    assert "no task" in refusal(404, g.api.task, "never")


def test_a_sensitive_value_is_shown_only_to_an_auditor_who_asks(g):
    g.api.run(task("private", "quick", phone=PHONE))
    approver, auditor = (g.web_with(g.token_for(role)) for role in ("approver", "auditor"))
    pages = ["", "/detail", "/subtasks/echo", "/history", "/events"]
    for path in ["/v1/tasks", *(f"/v1/tasks/private{page}" for page in pages)]:
        for web in (approver, auditor):
            assert ("[hidden]" in (text := web.get(path).text), PHONE in text) == (True, False), path
        assert approver.get(path, params={"reveal": True}).status_code == 403
        assert PHONE in auditor.get(path, params={"reveal": True}).text
    assert approver.get("/v1/tasks", params={"q": PHONE}).json()["items"] == []
    assert len(auditor.get("/v1/tasks", params={"q": PHONE, "reveal": True}).json()["items"]) == 1


def test_a_searchs_paging_does_not_betray_a_hidden_value(g):
    g.api.run(task("oldest", "quick", note="909-4242"))
    for number in range(7):
        g.api.run(task(f"private-{number}", "quick", phone="909-4242-17"))
    g.api.run(task("guesses", "quick", note="909-4242-17 909-4242-18"))

    def search(words, **more):
        found = g.web.get("/v1/tasks", params={"q": words, "limit": 1, **more}).json()
        return [row["task_id"] for row in found["items"]], found["next"]

    assert search("909-4242-17") == search("909-4242-18") == (["guesses"], None)
    assert search("909-4242", cursor=search("909-4242")[1]) == (["oldest"], None)


def test_an_edit_keeps_a_value_that_was_hidden_from_its_editor(g):
    def second(**reveal):
        return g.api.call("GET", "tasks", "masked", "detail", **reveal)["plan"]["subtasks"][1]

    first = g.api.run(task("masked", "job", phone=PHONE))
    edited = g.api.edit(first, put=[step("second", "echo", objective=f"Call {PHONE}.")])
    assert second()["objective"] == "Call [hidden]."
    assert "still holds" in refusal(422, g.api.edit, edited, put=[second() | {"objective": "Text [hidden]."}])
    g.api.edit(edited, put=[second() | {"max_retries": 0}])
    assert (second(reveal=True)["objective"], second()["max_retries"]) == (f"Call {PHONE}.", 0)


def test_a_stream_ends_with_its_token(g):
    made = g.api.call("POST", "tokens", body={"name": "brief", "roles": ["submitter"]})
    with Api(g.url, made["token"]) as brief:
        changes = brief.follow(brief.submit(task("outlived", "slow")))
        next(changes)
        g.api.call("DELETE", "tokens", made["id"])
        assert "ended early" in refusal(503, list, changes)
        refusal(401, brief.task, "outlived")
    wait_for(lambda: not g.site.streams)
    g.api.cancel("outlived")
