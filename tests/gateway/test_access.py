"""Who may reach what."""

import re
from contextlib import closing
from http.client import HTTPConnection

import pytest
from starlette.routing import Mount

from planbus.settings import Settings
from planbus.tokens import ROLES, Tokens
from planbus_services.gateway.app import routes_of
from planbus_services.gateway.gate import BODY_BYTES
from tests.gateway.shop import shop
from tests.gateway.support import gateway, gateway_thread
from tests.support.commands import planbus_json, wait_for
from tests.support.packs import task

STAFF, CHATTERS = set(ROLES), {"submitter", "editor", "visitor"}
OPERATORS = {"approver", "auditor", "editor"}
OPEN = {"GET /healthz", "GET /sign-in", "POST /sign-in", "POST /v1/webhooks/x/x"}
# The policy, written apart from the routes. The first pattern that fits counts, and an admin may do everything.
POLICY = {
    r"\w+ /(v1|console)/tokens.*": set(),
    r"\w+ /console/designer.*": {"editor"},
    r"\w+ /v1/chat/x.*": CHATTERS,
    r"POST /v1/(tasks|visitors|mcp|chat/completions)|GET /v1/models": CHATTERS - {"visitor"},
    r"POST /v1/(tasks/x/\w+|dead-letters/redrive)": {"approver"},
    r"POST /v1/packs/x/canary/\w+|(POST|DELETE) /v1/packs/x/knowledge/x/documents.*": {"editor"},
    r"GET /v1/(backlog|dependencies|usage|dead-letters|canaries|evals.*)": OPERATORS,
    r"GET /v1/(tasks/x/history|packs/x/revisions/x)": OPERATORS,
    r"GET /console/operations.*": OPERATORS,
    r"GET /console/(chat|submit)": CHATTERS - {"visitor"},
    r"GET /console/edit": {"approver"},
    r"GET /(v1/me|console|console/static/zh.json|)|POST /sign-out": STAFF | {"visitor"},
    r"GET .*|POST /v1/packs/x/knowledge/x/search": STAFF,
}


@pytest.fixture(scope="module")
def routes(g):
    found = {f"{method} {re.sub(r'{[^}]*}', 'x', path)}" for method, path, _ in routes_of(g.app)}
    assert {"GET /console/tasks", "GET /console/designer", "GET /openapi.json", *OPEN} <= found
    return sorted(found - OPEN)


def test_no_route_answers_without_a_credential_of_this_space(g, routes, tmp_path):
    """The other space has the same key, as spaces on one cluster may."""
    (tmp_path / "data").mkdir()
    (tmp_path / "data/key").write_text(Settings(data=g.folder / "data").keys()[0])
    with gateway_thread(shop(tmp_path), space="other") as other:
        theirs = other.call(other.http.post("/v1/visitors", json={"pack": "shop", "user": "ann"})).json()["token"]
        cookie = other.site.passes.seal("session", other.owner, 600)
        strangers = [g.web_with(token) for token in (None, "pb_guess", other.admin, theirs, None)]
    strangers[-1].cookies[g.site.passes.cookie] = cookie
    mounts = [f"GET {route.path.format(token=theirs)}/dom.js" for route in g.app.routes if isinstance(route, Mount)]
    for route in [*routes, *mounts, "GET /no/such/route"]:
        assert [web.request(*route.split()).status_code for web in strangers] == [401] * 5, route
    assert strangers[0].get("/healthz").json() == {"status": "ok"}


def test_each_route_refuses_exactly_the_roles_that_the_policy_leaves_out(g, routes):
    webs = {role: g.web_with(g.token_for(role)) for role in ROLES} | {"visitor": g.web_with(g.visitor("ann"))}
    for route in routes:
        (allowed, *_) = [roles | {"admin"} for pattern, roles in POLICY.items() if re.fullmatch(pattern, route)]
        method, path = route.replace("/chat/x", "/chat/shop").split()
        statuses = {role: web.request(method, path).status_code for role, web in webs.items()}
        assert {role for role, status in statuses.items() if status != 403} == allowed, route
        assert max(statuses.values()) < 500, route


def test_a_link_signs_in_once_and_its_cookie_acts_only_from_the_consoles_own_pages(g):
    browser, link = g.web_with(), g.sign_in_link()
    signed = browser.get(link)
    assert (signed.status_code, {"HttpOnly", "SameSite=lax"} <= {*signed.headers["set-cookie"].split("; ")}) == (
        303,
        True,
    )
    assert g.web_with().get(link).status_code == 401
    assert browser.get("/v1/me").json()["roles"] == ["admin"]
    for headers, status in (
        ({}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": g.url, "Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": g.url}, 202),
        ({"Sec-Fetch-Site": "same-origin"}, 202),
    ):
        assert browser.post("/v1/tasks", json=task("cookie", "quick"), headers=headers).status_code == status, headers


def test_signing_out_ends_every_copy_of_that_cookie_and_its_streams_and_no_other(g):
    browser, other, copy = g.web_with(), g.web_with(), g.web_with()
    for web in (browser, other):
        web.post("/sign-in", data={"token": g.admin})
    copy.cookies = dict(browser.cookies)
    g.api.run(task("watched", "job"))
    with copy.sse("/v1/tasks/watched/events") as source:
        events = iter(source)
        assert next(events).event == "task"
        browser.post("/sign-out", headers={"Origin": g.url})
        assert list(events) == []
    assert [web.get("/v1/me").status_code for web in (browser, copy, other, g.web)] == [401, 401, 200, 200]
    assert g.call(Tokens.open(g.space)).signed_out == g.site.tokens.signed_out != set()


def test_only_an_upload_may_be_as_large_as_one(g):
    posing = {"Content-Type": "multipart/form-data", "Content-Length": str(BODY_BYTES + 1)}
    with closing(HTTPConnection(g.url.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", "/v1/tasks", headers=posing | {"Authorization": f"Bearer {g.admin}"})
        assert connection.getresponse().status == 413


@pytest.mark.parametrize(("then", "to"), [("/console/inbox", "/console/inbox"), ("//a.example", "/"), ("/\\a", "/")])
def test_signing_in_leads_only_to_the_consoles_own_pages(g, then, to):
    assert g.web_with().post("/sign-in", data={"token": g.admin, "next": then}).headers["location"] == to


def test_the_command_line_makes_and_revokes_a_token_of_which_only_a_hash_is_stored(g):
    data = g.folder / "data"
    (made,) = planbus_json("tokens", "create", "ci", "--role", "Submitter,auditor", "--data", data)
    web = g.web_with(made["token"])
    assert web.get("/v1/me").json() == {"name": "ci", "roles": ["auditor", "submitter"], "space": "default"}
    visitor = g.web_with(web.post("/v1/visitors", json={"pack": "shop", "user": "ann"}).json()["token"])
    assert not any(made["token"].encode() in record.value for record in g.call(g.records(g.space.topics.tokens)))
    planbus_json("tokens", "revoke", "ci", "--data", data)
    wait_for(lambda: web.get("/v1/me").status_code == visitor.get("/v1/me").status_code == 401)


def test_a_record_on_the_tokens_topic_counts_only_if_it_is_signed(g):
    async def publish_unsigned():
        (own, *_) = await g.records(g.space.topics.tokens)
        g.space.bus.send(own.topic, 0, own.key, own.value.replace(b'"owner"', b'"other"'), own.headers)
        await g.space.bus.acknowledged()
        await g.site.tokens.catch_up()

    g.call(publish_unsigned())
    assert g.web.get("/v1/me").json()["name"] == "owner"


async def test_bodies_and_rates_have_limits(tmp_path):
    async def endless():
        for _ in range(70):
            yield b" " * 1024

    async with gateway(shop(tmp_path), rate=0.5, visitor_messages=2) as g:
        made = await g.http.post("/v1/visitors", json={"pack": "shop", "user": "ann"})
        async with g.client_with(made.json()["token"]) as ann:
            for content in (b" " * 70_000, endless()):
                assert (await ann.post("/v1/chat/shop/messages", content=content)).status_code == 413
            sent = [await ann.post("/v1/chat/shop/messages", json={"message": "hi"}) for _ in range(3)]
        assert [response.status_code for response in sent] == [202, 202, 429]
        async with await g.client_for("auditor") as eager:
            answers = [await eager.get("/v1/me") for _ in range(20)]
        assert [answer.status_code for answer in answers[:5]] == [200] * 5
        assert any(answer.status_code == 429 and answer.headers["retry-after"] for answer in answers)
        assert (await g.http.get("/v1/me")).status_code == 200
