"""A small pack with one of everything, the shop that its tools call, and an editor's view of the designer's API."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from planbus.core.states import ENDED
from planbus.pack.editing.changes import value_at
from tests.support.engine import until

API = "/console/designer/api/packs"

PACK = """\
# The shop's own pack.
name: shop
description: Refunds and questions for a small shop.

models:
  small: {model: small, base_url: "MODEL_URL", api_key_env: MODEL_KEY}

agents:
  # Kept narrow on purpose.
  greeter:
    description: Greets a buyer.
    fields: [name]
    call: agents:greet

tools:
  order:
    description: Looks an order up.
    parameters: {type: object, properties: {order_id: {type: string}}, required: [order_id]}
    effect: read
    http: {url: "SHOP_URL/orders/{order_id}", headers: {Authorization: "Bearer ${SHOP_KEY}"}}
    reply: {data: order}
  refund:
    description: Pays an order back.
    parameters: {type: object, properties: {order_id: {type: string}}, required: [order_id]}
    http: {method: POST, url: "SHOP_URL/refunds"}

tasks:
  greet:
    playbook:
      - {subtask_id: hello, agent_type: greeter, objective: Say hello.}   # the only step
"""

CODE = """\
from planbus import Result


def greet(step):
    return Result(conclusion=f"Hello, {step.data['name']}", confidence=1)


def unlisted(step):
    raise AssertionError("no editor may reach this")
"""

SECRETS = {"SHOP_KEY": "shop-key-4711", "MODEL_KEY": "model-key-4711", "OTHER_KEY": "other-key-4711"}


def write_pack(folder, shop_url="https://shop.invalid", model_url="https://models.invalid/v1"):
    folder.mkdir(exist_ok=True)
    (folder / "pack.yaml").write_text(PACK.replace("SHOP_URL", shop_url).replace("MODEL_URL", model_url))
    (folder / "__init__.py").touch()
    (folder / "agents.py").write_text(CODE)
    (folder / "samples.jsonl").write_text('{"task_id": "ada", "task_type": "greet", "context": {"name": "Ada"}}\n')
    return folder


@contextmanager
def shop_server():
    """It has `url`, and `seen`: each request's method, path and Authorization."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.seen.append((self.command, self.path, self.headers["Authorization"]))
            order = {"id": self.path.rpartition("/")[2], "amount": 640, "items": ["tea", "cups"]}
            body = json.dumps({"order": order, "asked_with": self.headers["Authorization"]}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.seen = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def answer(request):
    """From the first passage if it was given any, and otherwise the user's last message again."""
    last = request.messages[-1]["content"]
    passages = json.loads(last).get("knowledge") if last.startswith("{") else None
    return f"{passages[0]['text']} [1]" if passages else f"Re: {last}"


class Editing:
    """One pack's draft, as the designer's pages reach it."""

    def __init__(self, http, pack="shop"):
        self.http, self.base = http, f"{API}/{pack}"

    async def send(self, method, path, body=None, status=200):
        response = await self.http.request(method, self.base + path, json=body)
        assert response.status_code == status, response.text
        return response.json()

    async def refused(self, status, method, path, body):
        return (await self.send(method, path, body, status))["error"]["message"]

    async def state(self):
        return await self.send("GET", "")

    async def set(self, key, value):
        path = key.split(".")
        was = value_at((await self.state())["document"], path)
        return await self.send("PATCH", "", {"changes": [{"path": path, "was": was, "value": value}]})

    async def publish(self):
        return await self.send("POST", "/publish", {"version": (await self.state())["version"]})

    async def run(self, **body):
        task_id = (await self.send("POST", "/run", body))["task_id"]

        async def ended():
            task = (await self.http.get(f"/v1/tasks/{task_id}")).json()
            return task.get("state") in ENDED and task

        return await until(ended, 90)
