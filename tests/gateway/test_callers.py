"""Other programs call a pack: the openai and mcp clients, and GitHub."""

import hmac
import json

import httpx2
import mcp
import openai
import pytest
from mcp.client.streamable_http import streamable_http_client

from tests.gateway.shop import PHONE


@pytest.fixture(scope="module")
def client(g):
    with openai.OpenAI(base_url=f"{g.url}/v1", api_key=g.token_for("submitter", name="bot")) as made:
        yield made


def ask(client, model, *texts, **more):
    roles = ["user", "assistant"] * len(texts)
    messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
    return client.chat.completions.create(model=model, messages=[{"role": "system", "content": "x"}, *messages], **more)


def test_the_openai_client_chats_with_a_pack(client):
    assert {"shop", "shop/quick"} <= {model.id for model in client.models.list()}
    answer = ask(client, "shop", "one", "yes", [{"type": "text", "text": "two"}], user="ann", temperature=0)
    assert (answer.choices[0].message.content, answer.planbus["state"]) == ("hello ann None ['one>yes']", "answered")
    streamed = "".join(chunk.choices[0].delta.content or "" for chunk in ask(client, "shop", "orders", stream=True))
    assert streamed == "Here they are.\n\n| order | total |\n| --- | --- |\n| A\\|1 | 3 |"
    assert "needs a person's approval" in ask(client, "shop", "refund O1").choices[0].message.content


def test_the_openai_client_runs_a_task_type(client):
    answer = ask(client, "shop/quick", json.dumps({"phone": PHONE}))
    assert answer.choices[0].message.content == "carrier\n\n- call [hidden]"
    assert "a person must answer" in ask(client, "shop/job", "Please do it.").choices[0].message.content


def test_the_openai_client_hears_each_refusal_and_repeats_no_failed_task(g, client):
    with pytest.raises(openai.NotFoundError, match="the models are: shop"):
        ask(client, "gpt", "hi")
    with pytest.raises(openai.UnprocessableEntityError, match="only text"):
        ask(client, "shop", [{"type": "image_url", "image_url": {"url": "data:,"}}])
    with pytest.raises(openai.APIStatusError, match="planted"):
        ask(client, "shop/broken", "go")
    assert len([*g.api.tasks(task_type="broken")]) == 1
    with pytest.raises(openai.APIError, match="ended as FAILED"):
        list(ask(client, "shop", "crash", stream=True))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_mcp_client_calls_task_types_and_chats(g, mode):
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {g.token_for('submitter')}"}, timeout=60) as http:
        async with mcp.Client(streamable_http_client(f"{g.url}/v1/mcp?pack=shop", http_client=http), mode=mode) as c:
            tools = {tool.name: tool for tool in (await c.list_tools()).tools}
            assert tools["shop_quick"].input_schema["properties"]["context"]["properties"] == {"phone": {}}
            done = await c.call_tool("shop_quick", {"context": {"phone": PHONE}, "task_id": mode})
            assert (done.is_error, done.structured_content["evidence"]) == (False, ["call [hidden]"])
            assert (await c.call_tool("get_task", {"task_id": mode})).structured_content == done.structured_content
            first = (await c.call_tool("shop_talk", {"message": "one"})).structured_content
            second = await c.call_tool("shop_talk", {"message": "two", "conversation": first["conversation"]})
            assert second.content[0].text.endswith("['one>hello']")
            for name, arguments, words in (
                ("shop_quick", {"phone": "1"}, "unknown field `phone`"),
                ("shop_talk", {}, "message: Field required"),
                ("get_task", {"task_id": "never"}, "no task"),
                ("nothing", {}, "the tools are"),
            ):
                refused = await c.call_tool(name, arguments)
                assert (refused.is_error, words in refused.content[0].text) == (True, True), refused


def test_a_number_that_json_lacks_is_refused_over_mcp_as_it_is_elsewhere(g):
    params = {"name": "shop_quick", "arguments": {"context": {"amount": float("nan")}}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    answer = g.web.post("/v1/mcp", content=body, headers=dict.fromkeys(("Accept", "Content-Type"), "application/json"))
    assert "NaN and Infinity are not JSON" in answer.text


def test_a_signed_delivery_starts_one_task_and_any_other_none(g, monkeypatch):
    monkeypatch.setenv("HUB_SECRET", "shared secret")
    pull = {"number": 7, "state": "open", "head": {"sha": "abcdef1234"}}
    body = json.dumps({"action": "opened", "pull_request": pull, "repository": {"full_name": "a/b"}}).encode()

    def deliver(secret=b"shared secret", kind="pull_request", to="shop/hub"):
        headers = {"X-GitHub-Event": kind, "X-Hub-Signature-256": f"sha256={hmac.digest(secret, body, 'sha256').hex()}"}
        return g.web_with().post(f"/v1/webhooks/{to}", content=body, headers=headers)

    assert [deliver(b"wrong").status_code, deliver(to="other/hub").status_code] == [401, 401]
    assert "ignored" in deliver(kind="ping").json()
    first, again = deliver(), deliver()
    assert (first.status_code, first.json()) == (again.status_code, again.json())
    assert [*g.api.follow(first.json()["task_id"])][-1]["state"] == "SUCCEEDED"
    assert len([*g.api.tasks("github")]) == 1
