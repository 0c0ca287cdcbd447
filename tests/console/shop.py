"""A shop's pack, whose task types lead to each thing that the console shows."""

import json
from contextlib import contextmanager

from playwright.sync_api import expect

from planbus.testing import ModelServer, ToolCall
from tests.gateway.support import gateway_thread
from tests.support.packs import models, plan, result, step, write_pack

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>\'"</textarea><b id=planted>bold</b>'
SIDES = ["buyer", "seller", "carrier"]

CODE = """
async def says(step):
    return Result(step.objective, 0.9, evidence=step.data["notes"][step.subtask_id])

async def look(step):
    return Result("checked", 0.95, evidence=[step.objective])

async def slow(step):
    while not Path(__file__).with_name(step.task_id).exists():
        await asyncio.sleep(0.02)
    return Result("checked", 0.95)

async def pay(step):
    await step.call_tool("refund", order_id=step.data["order_id"], amount=step.data["amount"])
    return Result("refunded", 1.0, evidence=[step.objective])

async def notify(step):
    return Result((await step.call_tool("letter"))["number"], 1.0)

async def letter():
    await asyncio.sleep(600)

async def broken(step):
    raise ValueError(step.data.get("claim", "the ledger has no such order"))

def refund(order_id, amount):
    trace(f"refund {order_id} {amount}")
    return {"refunded": amount}

def orders():
    return [{"order": "A17", "item": "Desk lamp", "total": 42.9}, {"order": "A18", "item": MARKUP, "total": 1200},
            {"order": "A21", "item": "World atlas", "total": 8}]

def spending():
    return [{"month": month, "total": total} for month, total in zip(("Jan", "Feb", "Mar", "Apr"), (80, 42.9, 131, 64))]

def return_form():
    return {"order": "A17"}
"""
HELP = f"# Help\n\n## Returns\n\nYou may return goods within 30 days. {MARKUP}\n\n## Shipping\n\nIt is free.\n"
REFUND_PLAN = plan(
    step("order", "checker", objective="Check what was ordered and charged."),
    step("parcel", "checker", objective="Check the parcel's journey."),
    step("pay", "payer", ["order", "parcel"], objective="Refund the buyer in full."),
)
REQUESTS = {
    "Show my orders": ToolCall("orders"),
    "Chart my spending by month": ToolCall("spending"),
    "Start a return": ToolCall("return_form"),
    "Refund order A17": ToolCall("refund", {"order_id": "A17", "amount": 42.9}),
}


def script(request):
    if request.model == "judge":
        return f"I am not sure. {MARKUP}"
    if request.model == "strong":
        return REFUND_PLAN if request.wants == "ExecutionPlan" else result("refunded")
    if request.messages[-1]["role"] == "tool":
        return "It is refunded." if "refunded" in request.messages[-1]["content"] else "Nothing was changed."
    asked = json.dumps(request.messages[-1]["content"])
    if "Reason: damaged" in asked:
        return "Which day suits the pickup?"
    return next((call for words, call in REQUESTS.items() if words in asked), f"Within **30 days** [1]. {MARKUP}")


def tool(example, **more):
    return {"description": f"{example}.", "examples": [example], "effect": "read"} | more


MONEY = {"key": "total", "label": "Total", "format": "money"}
REASON = {"key": "reason", "label": "Reason", "choices": ["damaged", "unwanted"], "required": True}
TABLE = {"type": "table", "title": "Orders", "fields": ["order", "item", MONEY]}
CHART = {"type": "chart", "title": "Spending", "x": "month", "fields": [MONEY]}
FORM = {"type": "form", "title": "Return", "fields": [{"key": "order", "label": "Order"}, REASON], "submit": "Request"}
ORDER = {"type": "string", "title": "Order number"}
AMOUNTS = {"type": "object", "properties": {"order_id": ORDER, "amount": {"type": "number"}}}
TOOLS = {
    "orders": tool("Show my orders", component=TABLE),
    "spending": tool("Chart my spending by month", component=CHART),
    "return_form": tool("Start a return", component=FORM),
    "refund": tool("Refund order A17", description="Pays money back to the buyer.", effect="write", parameters=AMOUNTS),
}


def pack(server):
    tools = {name: entry | {"call": f"agents:{name}"} for name, entry in TOOLS.items()}
    letter = {"letter": {"call": "agents:letter", "timeout_seconds": 0.3}}
    agents = {
        "checker": {"call": "agents:look", "fields": ["order_id", "claim"]},
        "payer": {"call": "agents:pay", "fields": ["order_id", "amount", "phone"], "tools": ["refund"]},
        "witness": {"call": "agents:says", "fields": ["notes"]},
        "notifier": {"call": "agents:notify", "tools": ["letter"]},
        "slow": {"call": "agents:slow"},
        "ledger": {"call": "agents:broken", "fields": ["claim"]},
        "judge": {"model": "judge", "prompt": "Judge.", "fields": ["claim"]},
        "helper": {
            "model": "chat", "prompt": "Help.", "answer": "text", "fields": ["message"], "tools": list(tools),
            "knowledge": [{"base": "help"}], "grounded": False,
        },
    }  # fmt: skip
    sides = [
        step("parcel", "witness", objective="Blame the carrier."),
        step("rules", "witness", objective="Blame the seller."),
    ]
    wide = [step(f"part-{n}", "checker", ["start"] if n < 100 else [f"part-{n - 99}"]) for n in range(1, 199)]
    end = step("end", "checker", [subtask["subtask_id"] for subtask in wide[99:]])
    tasks = {
        "refund": {"goal": "Refund the buyer if the claim holds.", "agents": ["checker", "payer"]},
        "dispute": {"goal": "Decide who is responsible.", "conclusions": SIDES, "playbook": sides},
        "reviewed": {"conclusions": SIDES, "playbook": sides, "reviewer": "checker"},
        "unplanned": {"agents": ["checker"], "max_plans": 1},
        "notice": {"approval": "never", "playbook": [step("notifier")]},
        "ruling": {"conclusions": SIDES, "playbook": [step("judge")]},
        "slow": {"playbook": [step("first", "slow"), step("second", "checker", ["first"])]},
        "broken": {"playbook": [step("ledger", max_retries=0)]},
        "wide": {"playbook": [step("start", "checker"), *wide, end]},
        "talk": {"approval": "each_write", "playbook": [step("helper")]},
    }  # fmt: skip
    return {
        "name": "shop", "sensitive": ["phone"], "planner": {"model": "strong"}, "agents": agents,
        "models": models(server, "strong", "judge", "chat", price={"input": 2.5, "output": 10}), "tasks": tasks,
        "knowledge": {"help": {"documents": ["help.md"]}}, "tools": tools | letter,
        "chat": {"task_type": "talk", "greeting": "Hello! Ask me about orders, returns and refunds."},
    }  # fmt: skip


def task(task_id, task_type, **context):
    notes = {"parcel": ["3 March: damage scan at the hub"], "rules": ["Rule 4.2: the seller answers for packing"]}
    usual = {"order_id": "A17", "amount": 42.9, "claim": "The lamp came broken.", "phone": "202-555-0143"}
    return {"task_id": task_id, "task_type": task_type, "context": usual | {"notes": notes} | context}


@contextmanager
def open_shop(folder, *other_packs):
    with ModelServer(script) as server:
        write_pack(folder, pack(server), f"MARKUP = {MARKUP!r}\n{CODE}")
        (folder / "help.md").write_text(HELP)
        with gateway_thread(folder, *other_packs) as served:
            served.folder = folder
            yield served


def stayed_text(page):
    expect(page.get_by_text(MARKUP).first).to_be_attached()
    expect(page.locator("#planted, img[src=x]")).to_have_count(0)
    assert page.evaluate("window.ran") is None
