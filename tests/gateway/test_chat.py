"""Chat, as a visitor's browser uses it."""

import asyncio
import json

import pytest
from openai import AsyncOpenAI

from planbus.api import Api
from tests.gateway.shop import PHONE, job, shop
from tests.gateway.support import gateway
from tests.support.commands import wait_for
from tests.support.packs import step, traced
from tests.support.writing import writing_model

CHAT = "/v1/chat/shop"


def say(client, message, **more):
    answer = client.post(f"{CHAT}/messages?wait=60", json={"message": message, **more})
    assert answer.status_code == 200, answer.text
    return answer.json()


def place(turn):
    return f"{CHAT}/conversations/{turn['conversation']}/turns/{turn['task_id']}"


def last_turn(client, turn):
    with client.sse(f"{place(turn)}/events") as events:
        return [event.json() for event in events if event.event == "turn"][-1]


def test_a_conversation_carries_its_last_turns_and_can_be_read_again_and_forgotten(g):
    ann = g.web_with(g.visitor("ann", context={"phone": PHONE, "user": "bob", "message": "crash"}))
    opening = ann.get(CHAT).json()
    assert (opening["greeting"], opening["suggestions"]) == ("Hi.", ["refund A1", "orders", "refund my last order"])
    first = say(ann, "one")
    assert (first["state"], first["text"]) == ("answered", "hello ann [hidden] []")
    turns = [first, *(say(ann, word, conversation=first["conversation"]) for word in ("two", "three", "four"))]
    assert turns[-1]["text"].endswith("['two>hello', 'three>hello']")
    other, address = say(ann, "orders"), f"{CHAT}/conversations/{first['conversation']}"
    assert other["cards"][0]["data"] == [{"order": "A|1", "total": 3}]
    assert [row["title"] for row in ann.get(f"{CHAT}/conversations").json()["items"]] == ["orders", "one"]
    assert ann.get(address).json()["items"] == turns
    assert ann.delete(address).status_code == 204
    assert (ann.get(address).status_code, len(ann.get(f"{CHAT}/conversations").json()["items"])) == (404, 1)


def test_a_visitor_reaches_no_other_conversation_pack_or_context(g):
    waiting = say(g.web_with(g.visitor("cy")), "refund C1")
    address, answer = f"{CHAT}/conversations/{waiting['conversation']}", confirmation(waiting, allow=True)
    for other in (g.web_with(g.visitor("dee")), g.web_with(g.token_for("submitter", name="cy"))):
        own = say(other, "hi")
        tries = [
            other.get(address),
            other.delete(address),
            other.get(f"{place(waiting)}/events"),
            other.post(f"{CHAT}/messages", json={"message": "hi", "conversation": waiting["conversation"]}),
            other.post(f"{place(waiting)}/confirm", json=answer),
            other.post(f"{place(waiting | {'conversation': own['conversation']})}/confirm", json=answer),
        ]
        assert [response.status_code for response in tries] == [404] * 6
        assert [row["title"] for row in other.get(f"{CHAT}/conversations").json()["items"]] == ["hi"]
    dee = g.web_with(g.visitor("dee"))
    assert dee.post(f"{CHAT}/messages", json={"message": "hi", "context": {"user": "cy"}}).status_code == 403
    assert dee.get("/v1/chat/other").status_code == 403
    assert "refund C1 to cy" not in traced(g.folder)


def confirmation(turn, allow):
    return {"ticket_id": turn["confirm"]["ticket_id"], "subject": turn["confirm"]["subject"], "allow": allow}


@pytest.mark.parametrize(("allow", "text"), [(True, "refunded True"), (False, "left alone")])
def test_a_write_waits_for_the_visitor(g, allow, text):
    token = g.visitor("eve")
    with Api(g.url, token) as eve:
        *_, turn = eve.chat("shop", f"refund {allow}")
        assert (turn["state"], turn["confirm"]["arguments"]) == ("confirming", {"order": str(allow)})
        assert f"refund {allow} to eve" not in traced(g.folder)
        eve.confirm("shop", turn, allow=allow)
    assert last_turn(client := g.web_with(token), turn)["text"] == text
    assert (f"refund {allow} to eve" in traced(g.folder)) == allow
    assert client.post(f"{place(turn)}/confirm", json=confirmation(turn, allow)).status_code == 409
    assert g.api.call("GET", "tasks", turn["task_id"], "detail")["actions"][0]["actor"] == "user:eve"


@pytest.mark.parametrize(
    ("message", "notice"),
    [({"message": "help"}, "One moment."), ({"message": "转人工", "person": True}, "已为您转人工")],
)
def test_a_person_answers_a_handover_which_the_visitor_cannot_approve(g, message, notice):
    fay = g.web_with(g.visitor("fay"))
    turn = say(fay, **message)
    assert (turn["state"], turn["text"][: len(notice)]) == ("handover", notice)
    (ticket,) = g.api.task(turn["task_id"])["tickets"]
    answer = {"ticket_id": ticket["ticket_id"], "subject": "", "allow": False}
    assert fay.post(f"{place(turn)}/confirm", json=answer).status_code == 409
    g.api.resolve(turn["task_id"], ticket, "It ships today.")
    assert last_turn(fay, turn) == turn | {"state": "answered", "text": "It ships today.", "by_person": True}


def test_a_failure_tells_a_visitor_nothing_of_its_cause(g):
    turn = say(g.web_with(g.visitor("gus")), "crash")
    assert (turn["state"], "planted" in json.dumps(turn)) == ("failed", False)


def test_another_site_may_load_the_component_and_chat_until_the_token_expires(g):
    made = g.api.call("POST", "visitors", body={"pack": "shop", "user": "hal"})
    nobody, asks = g.web_with(), {"Origin": "https://shop.example", "Access-Control-Request-Method": "POST"}
    script = nobody.get(made["script"])
    assert (script.status_code, script.headers["access-control-allow-origin"]) == (200, "*")
    assert nobody.get("/embed/pbv_wrong/chat/chat.js").status_code == 401
    assert "authorization" in nobody.options(f"{CHAT}/messages", headers=asks).headers["access-control-allow-headers"]
    assert "access-control-allow-origin" not in nobody.options("/v1/tasks", headers=asks).headers
    brief = g.web_with(g.visitor("hal", minutes=0.001))
    wait_for(lambda: brief.get(CHAT).status_code == 401)


def writer(folder, url):
    agents = {"writer": {"model": "m", "prompt": "Help.", "answer": "text", "fields": ["message"]}}
    sections = {"agents": agents, "tasks": {"talk": job(step("writer"))}, "tools": {}, "webhooks": {}}
    return shop(folder, models={"m": {"model": "m", "base_url": url}}, **sections)


async def test_tokens_arrive_while_the_model_writes_and_half_a_sensitive_value_does_not(tmp_path):
    words = asyncio.Queue()
    async with writing_model(words) as url, gateway(writer(tmp_path, url)) as g:
        turn = (await g.http.post(f"{CHAT}/messages", json={"message": "hi", "context": {"phone": PHONE}})).json()
        async with g.http.sse(f"{place(turn)}/events") as source:
            events = aiter(source)
            assert (await anext(events)).json()["text"] == ""
            for word, delta in (("Please", "Please"), (f" call {PHONE[:8]}", " call [hidden]"), (f"{PHONE[8:]}.", ".")):
                words.put_nowait(word)
                assert ((event := await anext(events)).event, event.json()) == ("delta", {"text": delta})
            words.put_nowait(None)
            final, end = [event.json() async for event in events]
        assert (final["text"], end["state"]) == ("Please call [hidden].", "answered")

        async with AsyncOpenAI(base_url=f"{g.url}/v1", api_key=g.admin) as client:
            asked = {"messages": [{"role": "user", "content": "hi"}], "stream_options": {"include_usage": True}}
            chunks = aiter(await client.chat.completions.create(model="shop", stream=True, **asked))
            assert (await anext(chunks)).choices[0].delta.role == "assistant"
            for word in ("One", " two"):
                words.put_nowait(word)
                assert (await anext(chunks)).choices[0].delta.content == word
            words.put_nowait(None)
            stop, usage = [chunk async for chunk in chunks]
        assert (stop.choices[0].finish_reason, usage.usage.total_tokens) == ("stop", 10)
