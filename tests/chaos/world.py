"""The pack that runs under faults, and the model and tool servers that count what reaches them."""

import random
import time
from collections import Counter, defaultdict
from zlib import crc32

from tests.support.packs import models, plan, result, step, write_pack

AGENTS = ("reader", "payer")
VERDICTS = ("buyer", "seller", "carrier")
CODE = """
async def payer(step):
    await step.call_tool("refund", order=step.data["order"])
    await step.call_tool("notify", order=step.data["order"])
    return Result(step.inputs["read"].conclusion, 1)
"""


def verdict(order):
    return VERDICTS[crc32(order.encode()) % 3]


class World:
    """`refund` has no memory, so each request is an effect. `notify` is idempotent: one effect for each key."""

    def __init__(self):
        self.model_calls = defaultdict(list)
        self.refunds = Counter()
        self.notices = defaultdict(set)

    def model(self, request):
        began, given = time.time(), request.input
        if request.wants == "ExecutionPlan":
            order = given["fields"]["order"]
            answer = plan(step("read", "reader"), step("pay", "payer", after=["read"]))
        elif request.model == "reader":
            order = given["data"]["order"]
            answer = result(verdict(order), evidence=[order])
        else:
            order = given["results"]["read"]["evidence"][0]
            answer = result(given["settled_conclusion"])
        time.sleep(random.uniform(0, 0.4))  # so that a fault finds calls in flight
        self.model_calls[order, request.model, request.wants].append((began, time.time()))
        return answer

    def tool(self, seen):
        if seen.path == "/refund":
            self.refunds[seen.body["order"]] += 1
        else:
            self.notices[seen.body["order"]].add(seen.headers["Idempotency-Key"])
        time.sleep(random.uniform(0, 0.1))
        return {"ok": True}


def chaos_pack(folder, model_server, shop):
    def post(path, **more):
        return {"http": {"method": "POST", "url": f"{shop.url}/{path}"}, **more}

    pack = {
        "models": models(model_server, "planner", "reader"),
        "agents": {
            "reader": {"model": "reader", "fields": ["order"]},
            "payer": {"call": "agents:payer", "fields": ["order"], "tools": ["refund", "notify"]},
        },
        "tools": {"refund": post("refund"), "notify": post("notify", idempotent=True)},
        "tasks": {"job": {"planner_fields": ["order"], "conclusions": VERDICTS, "approval": "never"}},
    }
    return write_pack(folder, pack, CODE)
