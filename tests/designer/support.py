"""A small pack with one of everything, the shop that its tools call, and an editor's view of the designer's API."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
