"""The chat component at a phone's width, on another site's page."""

import asyncio
from contextlib import contextmanager
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal
from playwright.sync_api import expect

from planbus_services.gateway.console.formats import link
from tests.console.browsing import press, static_site, visit
from tests.console.shop import MARKUP, open_shop, stayed_text
from tests.support.packs import one_agent, traced, write_pack
from tests.support.writing import writing_model

HOST_PAGE = """<!doctype html><html lang="{language}"><meta name="viewport" content="width=device-width">
<style>* {{ color: red; font-size: 40px }} button {{ display: none }}</style>
<script type="module" src="{script}"></script><planbus-chat pack="shop" floating></planbus-chat>"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    words = asyncio.Queue()
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(writing_model(words)) as url:
        agent = {"model": "m", "prompt": "Help.", "answer": "text", "fields": ["message"]}
        pack = one_agent(agent, name="writer", models={"m": {"model": "m", "base_url": url}}, chat={"task_type": "job"})
        with open_shop(tmp_path_factory.mktemp("shop"), write_pack(tmp_path_factory.mktemp("writer"), pack)) as served:
            served.write = partial(portal.call, words.put)
            yield served


@pytest.fixture
def visitor(shop, browser, tmp_path):
    @contextmanager
    def enter(user, language="en"):
        made = shop.call(shop.http.post("/v1/visitors", json={"pack": "shop", "user": user})).json()
        (tmp_path / "index.html").write_text(HOST_PAGE.format(language=language, script=shop.url + made["script"]))
        with static_site(tmp_path) as url, visit(browser, url, phone=True) as phone:
            phone.goto("/")
            phone.locator(".launcher").tap()
            yield phone

    return enter


def say(page, text):
    expect(page.locator(".composer button")).to_be_enabled()
    page.locator("textarea").fill(text)
    page.keyboard.press("Enter")


def test_a_visitor_gets_citations_and_cards_and_confirms_a_write(shop, visitor):
    with visitor("ana") as phone:
        press(phone, "Show my orders")
        press(phone, "Total")
        expect(phone.locator("td.num")).to_have_text(["1,200.00", "42.90", "8.00"])

        say(phone, f"When may I return goods? {MARKUP}")
        expect(phone.locator(".prose strong")).to_have_text("30 days")
        press(phone, "Source 1")
        expect(phone.locator(".sources blockquote")).to_be_visible()
        for part in (".asked", ".prose", ".sources", "table"):
            expect(phone.locator(part).filter(has_text="<b id=planted>")).to_have_count(1)
        stayed_text(phone)

        say(phone, "/chart")
        expect(phone.locator("textarea")).to_have_value("Chart my spending by month")
        phone.keyboard.press("Enter")
        expect(phone.locator("planbus-chart rect")).to_have_count(4)

        say(phone, "Start a return")
        phone.get_by_label("Reason").select_option("damaged")
        press(phone, "Request")
        expect(phone.get_by_text("Which day suits the pickup?")).to_be_visible()

        for choice, reply, writes in (
            ("Cancel", "Nothing", []),
            ("Confirm", "refunded", ["refund A17 42.9"]),
        ):
            say(phone, "Refund order A17")
            expect(phone.locator(".confirmation :is(dt, dd)")).to_have_text(["Order number", "A17", "Amount", "42.9"])
            assert traced(shop.folder) == []
            press(phone, choice)
            expect(phone.locator(".prose").last).to_contain_text(reply)
            assert traced(shop.folder) == writes

        expect(phone.locator(".prose").last).to_be_in_viewport()
        assert phone.locator(".log").evaluate("log => [log.scrollWidth, log.clientWidth]") == [375, 375]
        phone.reload()
        press(phone, "Open the chat")
        expect(phone.locator(".turn")).to_have_count(7)
        press(phone, "New conversation")
        press(phone, "Earlier conversations")
        expect(phone.locator(".earlier b")).to_have_text(["Show my orders"])
        press(phone, "Delete the conversation")
        expect(phone.get_by_text("There are none.")).to_be_visible()


def test_an_approver_reads_a_write_by_its_schemas_titles_and_order(shop, page):
    turn = shop.call(shop.http.post("/v1/chat/shop/messages?wait=60", json={"message": "Refund order A17"})).json()
    page.goto(link("inbox", id=turn["task_id"]))
    expect(page.locator(".notice.warn :is(dt, dd)")).to_have_text(["Order number", "A17", "Amount", "42.9"])


def test_a_person_answers_a_visitor_from_the_inbox(visitor, page):
    with visitor("bo", "zh") as phone:
        with phone.expect_response("**/messages") as sent:
            press(phone, "转人工")
        expect(phone.locator("[data-turn=handover]")).to_be_visible()
        page.goto(link("inbox", id=sent.value.json()["task_id"]))
        expect(page.locator(".transcript")).to_have_text("我想转人工。")
        page.get_by_label("Your reply").fill("您好，我是客服。")
        press(page, "Send the reply")
        expect(phone.locator(".answer")).to_have_text("人工回复您好，我是客服。")


def test_an_answer_shows_while_it_is_written_and_survives_a_reload(shop, page):
    page.goto(link("chat", pack="writer"))
    say(page, "Count.")
    shop.write("One, ")
    expect(page.locator(".prose")).to_have_text("One,")
    page.reload()
    shop.write("two")
    expect(page.locator(".prose")).to_have_text("One, two")
    expect(page.get_by_role("button", name="Send")).to_be_disabled()
    shop.write(None)
    expect(page.locator("[data-turn=answered] .prose")).to_have_text("One, two")


def test_a_message_that_is_refused_comes_back_with_the_reason(page):
    page.goto(link("chat", pack="shop"))
    say(page, "x" * 16_001)
    expect(page.get_by_role("alert")).to_contain_text("at most 16000")
    expect(page.locator("textarea")).to_have_value("x" * 16_001)
    expect(page.locator(".turn")).to_have_count(0)
