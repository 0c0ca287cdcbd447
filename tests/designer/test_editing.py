"""Drafts, publishing and test runs, through the designer's API."""

import json
from unittest.mock import AsyncMock

import pytest

from planbus.core.pack import Pack, Search
from planbus.pack.editing import trials
from planbus.pack.loading import load_pack
from tests.designer.support import API, SECRETS, Editing, shop_server, write_pack
from tests.gateway.support import gateway

PROMPT = "agents.greeter.description"


@pytest.fixture
async def g(tmp_path, monkeypatch):
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    with shop_server() as shop:
        async with gateway(write_pack(tmp_path / "shop", shop.url), data=tmp_path / "data") as g:
            g.shop, g.file, g.draft = shop, tmp_path / "shop/pack.yaml", Editing(g.http)
            yield g


async def test_two_editors_share_a_draft_and_neither_overwrites_the_other(g):
    first = await g.draft.set(PROMPT, "Mine.")
    await g.draft.set("description", "Theirs.")
    stale = {"changes": [{"path": PROMPT.split("."), "was": "Greets a buyer.", "value": "Late."}]}
    assert "has changed since you loaded it" in await g.draft.refused(409, "PATCH", "", stale)
    await g.draft.refused(409, "POST", "/publish", {"version": first["version"]})
    await g.draft.refused(409, "PUT", "/text", {"version": first["version"], "text": "name: shop"})
    await g.draft.publish()
    pack = load_pack(g.file).pack
    assert (pack.description, pack.agents["greeter"].description) == ("Theirs.", "Mine.")


async def test_the_playground_answers_with_the_model_that_uses_the_base(monkeypatch):
    monkeypatch.setattr(trials, "start_run", start_run := AsyncMock())
    models, bases = {name: {"model": name} for name in ("first", "second")}, {"used": {}, "spare": {}}
    agents = {"reader": {"model": "second", "prompt": "Help.", "knowledge": [{"base": "used"}]}}
    pack = Pack.model_validate({"name": "shop", "models": models, "knowledge": bases, "agents": agents})
    for base, model in (("used", "second"), ("spare", "first")):
        await trials.start_answer(None, pack, Search(base=base), "Why?")
        assert [agent.model for agent in start_run.call_args.args[1].agents.values()] == [model]


async def test_a_draft_keeps_a_mistake_but_neither_runs_nor_is_published_with_it(g):
    before = g.file.read_text()
    state = await g.draft.set("agents.greeter.tools", ["ordre"])
    (problem,) = state["problems"]
    assert "did you mean 'order'?" in problem["message"]
    await g.draft.refused(422, "POST", "/publish", {"version": state["version"]})
    await g.draft.refused(422, "POST", "/run", {"task_type": "greet"})
    await g.draft.send("POST", "/discard", {"version": state["version"]})
    assert (await g.draft.state())["changed"] is False
    assert g.file.read_text() == before


async def test_every_way_to_change_a_draft_passes_the_guard(g):
    version, text = (await g.draft.state())["version"], g.file.read_text()
    function = {"name": "new", "http": {"url": "https://other.invalid/"}}
    ways = [
        ("PATCH", "", {"changes": [{"path": ["tools", "new"], "value": {"call": "os:getcwd"}}]}),
        ("PUT", "/text", {"version": version, "text": text.replace("agents:greet", "agents:unlisted")}),
    ]
    for way in ways:
        await g.draft.refused(403, *way)
    assert (await g.http.post(f"{API}/shop/import", files={"file": json.dumps([function])})).status_code == 403
    assert (await g.draft.state())["version"] == version


async def test_an_apply_meanwhile_is_merged_in_and_what_it_took_away_cannot_be_rolled_back_to(g):
    await g.draft.set("description", "First.")
    first = (await g.draft.publish())["revision"]
    await g.draft.set(PROMPT, "From the draft.")
    g.file.write_text(g.file.read_text().replace("${SHOP_KEY}", "${OTHER_KEY}"))
    version = (await g.draft.state())["version"]
    assert "never applied" in await g.draft.refused(409, "POST", "/publish", {"version": version})

    await g.space.apply([load_pack(g.file).pack])
    assert "update the draft first" in await g.draft.refused(409, "POST", "/publish", {"version": version})
    assert await g.draft.send("POST", "/update") == {"clashes": []}
    current = (await g.draft.publish())["revision"]
    assert all(words in g.file.read_text() for words in ("From the draft.", "OTHER_KEY", "# Kept narrow on purpose."))
    (old,) = [one for one in g.site.kept["studio"].publications.history("shop") if one.revision == first]
    assert "SHOP_KEY" in await g.draft.refused(403, "POST", "/rollback", {"to": old.id, "current": current})


async def test_an_old_revision_that_the_operator_applies_again_heads_the_history(g):
    own = load_pack(g.file).pack
    await g.draft.set("description", "Edited.")
    await g.draft.publish()
    await g.space.apply([own])
    current = (await g.draft.state())["revision"]
    newest, edited = g.site.kept["studio"].publications.history("shop")
    assert (newest.revision, newest.actor, edited.actor) == (current, "", "owner")


async def test_a_test_sends_no_write_and_an_argument_never_names_a_secret(g):
    report = await g.draft.send("POST", "/call", {"tool": "refund", "arguments": {"order_id": "A1"}})
    assert (report["sent"], json.loads(report["request"]["body"])) == (False, {"order_id": "A1"})
    await g.draft.set("agents.pay", {"tool": "refund", "arguments": {"order_id": "A1"}})
    assert (await g.draft.run(agent="pay"))["state"] == "SUCCEEDED"
    assert g.shop.seen == []

    report = await g.draft.send("POST", "/call", {"tool": "order", "arguments": {"order_id": "${OTHER_KEY}"}})
    assert g.shop.seen == [("GET", "/orders/%24%7BOTHER_KEY%7D", "Bearer shop-key-4711")]
    assert "4711" not in json.dumps(report)
    assert "order_id" in (await g.draft.send("POST", "/call", {"tool": "order"}))["error"]


async def test_an_openapi_file_adds_its_tools_without_a_secret_of_its_own_making(g):
    operation = {"operationId": "stock", "summary": "库存", "responses": {}}
    document = {"openapi": "3.0.0", "servers": [{"url": g.shop.url}], "paths": {"/stock": {"get": operation}}}
    schemes = {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}
    document |= {"security": [{"key": []}], "components": {"securitySchemes": schemes}}
    file = json.dumps(document, ensure_ascii=False)
    refused = await g.http.post(f"{API}/shop/import", files={"file": ("api.json", file.encode("gbk"))})
    assert refused.json()["error"]["message"].startswith("api.json: byte")
    added = await g.http.post(f"{API}/shop/import", files={"file": ("api.json", file.encode("utf-16"))})
    assert added.json()["notes"][0].startswith("X-Key was left out")
    assert (await g.draft.state())["document"]["tools"]["stock"]["description"] == "库存"


async def test_a_pack_made_in_the_designer_has_a_file_and_runs_after_a_restart(tmp_path):
    playbook = [{"subtask_id": "sum", "agent_type": "sum", "objective": ""}]
    async with gateway(data=tmp_path) as g:
        for name, status in (("../up", 400), ("sums", 200), ("sums", 409)):
            assert (await g.http.post(API, json={"name": name})).status_code == status
        draft = Editing(g.http, "sums")
        await draft.set("agents", {"sum": {"fields": ["a"], "expression": "context.a + 1"}})
        await draft.set("tasks", {"add": {"playbook": playbook}})
        assert (await draft.publish())["in_file"]
    assert list(load_pack(tmp_path / "packs/sums").pack.tasks) == ["add"]
    async with gateway(data=tmp_path) as g:
        assert (await g.run({"task_id": "t", "task_type": "add", "context": {"a": 2}}))["conclusion"] == "3"
