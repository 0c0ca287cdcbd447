"""What operators and editors look at: packs, knowledge, usage, backlogs, dead letters, canaries and evals."""

import asyncio

from planbus.audit.lines import Selection
from planbus.audit.usage import DIMENSIONS, usage_by
from planbus.canary.releases import Releases
from planbus.clock import now_ms
from planbus.core.history import decode_entry
from planbus.pack.loading import load_pack
from planbus.service import beside
from planbus.trail import tallies
from tests.evals import shop as orders
from tests.evals.inline import planbus, planbus_json
from tests.gateway.shop import job, shop
from tests.gateway.support import gateway
from tests.support.commands import wait_for, write_lines
from tests.support.engine import until
from tests.support.packs import step, task


def test_packs_and_revisions_say_what_can_be_asked(g):
    (pack,) = g.api.call("GET", "packs")["items"]
    clash = next(kind for kind in pack["task_types"] if kind["name"] == "clash")
    assert (pack["chat"], clash["fields"], clash["conclusions"]) == (True, ["phone"], ["carrier", "seller"])
    (revision,) = g.api.call("GET", "packs", "shop", "revisions")["items"]
    assert (revision["revision"], revision["current"]) == (pack["revision"], True)
    assert g.api.call("GET", "packs", "shop", "revisions", pack["revision"])["sensitive"] == ["phone"]


def test_a_sheet_is_uploaded_searched_and_removed(g):
    base = "/v1/packs/shop/knowledge/help"
    sheet = "question;answer\nHow long do refunds take?;Three days.\nWhere is my parcel?;See the tracking page.\n"
    files = [("files", ("../up/FAQ.csv", sheet.encode("utf-8-sig"))), ("files", ("photo.png", b"\x89PNG"))]
    report = g.web.post(f"{base}/documents", files=files).json()
    assert (report["added"], ["photo.png" in problem for problem in report["problems"]]) == (1, [True])
    assert g.web.post(f"{base}/documents", files=files[1:]).status_code == 422
    (best, *_) = g.web.post(f"{base}/search", json={"query": "how long do refunds take"}).json()["items"]
    (document,) = g.web.get(f"{base}/documents").json()["items"]
    assert ("Three days." in best["text"], best["document"], document["source"]) == (True, document["id"], "FAQ.csv")
    g.api.call("DELETE", "packs", "shop", "knowledge", "help", "documents", document["id"])
    assert g.web.post(f"{base}/search", json={"query": "refunds"}).json()["items"] == []


def test_usage_that_is_counted_in_stretches_equals_one_pass_over_history(g, monkeypatch):
    monkeypatch.setattr(tallies, "STRETCH_MS", 50)

    def whole():
        entries = map(decode_entry, g.trail.scan(Selection()))
        return dict(zip(DIMENSIONS, usage_by([[name] for name in DIMENSIONS], entries), strict=True))

    (ticket,) = g.api.run(task("counted", "clash"))["tickets"]
    for number in range(3):
        g.api.run(task(f"counted-{number}", "quick"))
        assert g.api.call("GET", "usage") == whole()
    g.api.resolve("counted", ticket, "seller")
    assert g.api.call("GET", "usage") == whole() != g.api.call("GET", "usage", until="2020-01-01T00:00:00Z")


def test_usage_is_counted_before_anyone_asks(g, monkeypatch):
    monkeypatch.setattr(tallies, "now_ms", lambda: now_ms() + 3 * tallies.STRETCH_MS)
    g.api.run(task("ahead", "quick"))
    ahead, wanted = tallies.Tallies(g.trail), g.api.call("GET", "usage")

    async def count():
        async with beside(ahead.count_ahead()):
            await until(lambda: len(ahead._counted) == len(ahead._stretches(0, None)))

    g.call(count())
    monkeypatch.setattr(g.trail, "scan", None)
    assert ahead.usage(0, None) == wanted


def test_backlogs_and_dependencies_show_what_is_busy_and_what_was_called(g):
    def backlog():
        return {row["service"]: row["backlog"] for row in g.api.call("GET", "backlog")["items"]}["agent.gated"]

    def states():
        return {row["dependency"]: row["state"] for row in g.api.call("GET", "dependencies")["items"]}

    g.api.submit(task("held", "slow"))
    wait_for(lambda: backlog() == 1)
    (g.folder / "held").touch()
    wait_for(lambda: backlog() == 0)
    list(g.api.chat("shop", "orders"))
    wait_for(lambda: states() == {"tool:orders": "up", "tool:refund": "idle"})


def test_a_refused_task_is_listed_and_runs_when_it_is_redriven_after_its_type_is_applied(g, tmp_path):
    g.call(g.run(task("early", "later")))
    (letter,) = g.api.call("GET", "dead-letters")["items"]
    assert (letter["task_id"], letter["redrivable"], "unknown task type" in letter["reason"]) == ("early", True, True)

    def redrive():
        return g.api.call("POST", "dead-letters", "redrive", body={"ids": [letter["id"]]})["items"][0]["refused"]

    assert "unknown task type" in redrive()
    later = shop(tmp_path, "more", tasks={"later": job(step("echo"))}, chat=None, webhooks={})
    g.call(g.space.apply([load_pack(later).pack]))
    assert redrive() is None


async def test_a_canary_is_reported_and_steered_and_its_shadows_are_not_listed_or_counted(tmp_path):
    async with gateway(pack := orders.shop(tmp_path / "good")) as g:
        candidate = load_pack(orders.shop(tmp_path / "new", "strict")).pack
        await Releases(g.space, "ada").start(candidate, None, shadow=True, single_agent="", percent=100)
        await g.run_all([*orders.orders([5, 20]), task("own~shadow-0123abcd", order=1)])
        await until(lambda: len(g.trail.latest("SUCCEEDED")) == 6)

        async def get(path):
            return (await g.http.get(f"/v1/{path}")).json()

        assert [len((await get(f"tasks?shadows={shown}"))["items"]) for shown in (False, True)] == [3, 6]
        assert (await get("counts"), (await get("usage"))["task_type"][0]["tasks"]) == ({"SUCCEEDED": 3}, 3)
        assert len(await asyncio.to_thread(planbus_json, "tasks", "--data", pack / "data")) == 3
        (report,) = (await get("canaries"))["items"]
        assert (report["state"], report["total"]["agreement"]["count"]) == ("running", 2)
        steps = [("ramp", {"percent": 5}), ("promote", {}), ("rollback", {"reason": "no"}), ("ramp", {"percent": 1})]
        answers = [await g.http.post(f"/v1/packs/test/canary/{name}", json=body) for name, body in steps]
        assert [answer.json().get("state") for answer in answers] == ["running", "promoted", "rolled_back", None]
        assert "rolled back by owner" in answers[-1].json()["error"]["message"]

        (reports := pack / "reports").mkdir()
        (reports / "junk.json").write_text("{}")
        cases = write_lines(tmp_path / "cases.jsonl", orders.cases([5, 60]))
        await asyncio.to_thread(planbus, "eval", pack, cases, "--save", reports / "first.json")
        saved = {row["name"]: row["report"] for row in (await get("evals"))["items"]}
        assert (saved["test/junk.json"], saved["test/first.json"]["summary"]["tasks"]) == (None, 2)
        assert len((await get("evals/test%2Ffirst.json"))["cases"]) == 2
        assert "error" in await get("evals/test%2F..%2Fpack.yaml")
