"""One embedded run in which every kind of fact and command occurs."""

import os
from unittest import mock

from planbus.core import facts
from planbus.core.plans import Result, SubTask
from planbus.testing.model_server import ModelServer, ToolCall
from tests.support.engine import engine, until
from tests.support.packs import plan, result, step, task, write_pack

CARD = "4111-9999-7777-0001"
CONTEXT = {"order": "A17", "card": CARD, "parcels": list(range(11))}
FORMULA = "=SUM(A1)"
KEY = "a key for tests alone"

CODE = """
async def track(order):
    return {"order": order, "scans": 3}

async def refund(number):
    return {"refunded": number}

async def pay(step):
    await step.call_tool("refund", number=step.data["card"])
    return Result("carrier", 0.9, evidence=[f"refunded {step.data['card']}"], output={"card": "another"})

async def dissent(step):
    return Result("seller", 0.9, evidence=[f"{step.data['card']} was used twice"])

async def broken(step):
    raise RuntimeError(f"cannot charge {step.data['card']}")

async def slow(step):
    await asyncio.sleep(600)
"""


def pack(url="${SCENARIO_MODELS}"):
    price = {"input": 2, "output": 10}
    return {
        "sensitive": ["card"],
        "models": {name: {"model": name, "base_url": url, "price": price} for name in ("strong", "small")},
        "planner": {"model": "strong"},
        "validator": {"model": "small"},
        "summarizer": {"model": "small"},
        "tools": {
            "track": {
                "effect": "read",
                "parameters": {"properties": {"order": {"type": "string"}}},
                "call": "agents:track",
            },
            "refund": {"effect": "write", "call": "agents:refund"},
        },
        "agents": {
            "reader": {"fields": ["order"], "model": "small", "prompt": "Read.", "tools": ["track"]},
            "payer": {"fields": ["card"], "call": "agents:pay", "tools": ["refund"]},
            "agree": {"fields": ["parcels"], "call": "agents:agree"},
            **{name: {"fields": ["card"], "call": f"agents:{name}"} for name in ("dissent", "broken", "slow")},
        },
        "tasks": {
            "planned": {"goal": "Decide.", "agents": ["reader", "payer"], "planner_fields": ["card"]},
            "guarded": {"approval": "each_write", "playbook": [step("payer")]},
            "split": {"conclusions": ["carrier", "seller"], "playbook": [step("agree"), step("dissent")]},
            "failing": {"playbook": [step("broken", max_retries=1)]},
            "slow": {"playbook": [step("slow")]},
            "wide": {"uses": ["planner", "summarizer"], "playbook": [step("agree", for_each="context.parcels")]},
        },
    }


def script(request):
    if request.wants == "ExecutionPlan":
        return plan(step("reader"), step("payer", after=["reader"], objective=f"Refund {CARD}."))
    if request.wants == "Verdict":
        return {"approved": True}
    if request.body.get("tools") and not request.tool_replies:
        return ToolCall("track", {"order": "A17"})
    return result("wide" if request.input.get("goal") == "Count the parcels." and "fields" in request.input else "ok")


async def play(folder):
    """Gives the data folder. The tasks `waiting`, `paused` and `torn` are left open."""
    write_pack(folder, pack(), CODE)
    (folder / "data").mkdir()
    (folder / "data" / "key").write_text(KEY)
    with ModelServer(script) as server, mock.patch.dict(os.environ, SCENARIO_MODELS=server.url):
        async with engine(folder) as e:
            await _drive(e)
            await e.client.caught_up("orchestrator", "audit")
            e.trail.engine.dispose()
    return folder / "data"


async def _drive(e):
    types = {
        "approved": "planned", "edited": "planned", "rejected": "planned", "waiting": "planned", "paid": "guarded",
        "paused": "guarded", "resolved": "split", "torn": "split", "failed": "failing", "refused": FORMULA,
    }  # fmt: skip
    await e.submit(task("cancelled", "slow", **CONTEXT))
    untyped = {"task_id": "untyped", "goal": "Count the parcels.", "context": CONTEXT}
    await e.run_all([*(task(name, kind, **CONTEXT) for name, kind in types.items()), untyped])
    edited = await e.desk.task("edited")
    await e.desk.act(edited, facts.Edited, plan_hash=edited.plan_hash, put=[SubTask("reader", "reader", "Read twice.")])
    for name in ("approved", "edited", "paid"):
        await e.answer(facts.Approved, name)
    await e.answer(facts.Rejected, "rejected")
    await e.answer(facts.Resolved, "resolved", how="answer", result=Result("seller", 1))
    await e.wait(await e.desk.retry(await e.desk.task("failed"), None))
    await until(lambda: len(e.history("cancelled")) > 1)
    await e.cancel("cancelled")
