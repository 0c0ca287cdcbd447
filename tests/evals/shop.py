"""A small pack with a read, a write, and a rule whose limit the tests change."""

from tests.support.packs import one_agent, task, write_pack

CODE = """
def price(order):
    trace(f"read {order}")
    return {"price": order}

def refund(order):
    trace(f"write {order}")
    return {"refund_id": f"real-{order}"}

async def decide(step, limit, shift=0):
    order = step.data["order"]
    if order < 0:
        return Result("decline", 0.2, reason="a negative order")
    if (await step.call_tool("price", order=order + shift))["price"] > limit:
        return Result("decline", 0.9)
    return Result("pay", 0.9, reason=(await step.call_tool("refund", order=order))["refund_id"])

async def sound(step):
    return await decide(step, 50)

async def strict(step):
    return await decide(step, 10)

async def curious(step):
    return await decide(step, 50, shift=1)

async def broken(step):
    raise RuntimeError("planted")
"""


def shop(folder, function="sound", approval="never", **sections):
    order = {"type": "object", "properties": {"order": {"type": "integer"}}}
    tools = {
        "price": {"call": "agents:price", "effect": "read", "parameters": order},
        "refund": {"call": "agents:refund", "parameters": order, "rehearsal_reply": {"refund_id": "none"}},
    }
    agent = {"call": f"agents:{function}", "fields": ["order"], "tools": list(tools)}
    job = {"conclusions": ["pay", "decline"], "approval": approval}
    return write_pack(folder, one_agent(agent, subtask={"max_retries": 0}, job=job, tools=tools, **sections), CODE)


def orders(numbers, prefix="o"):
    return [task(f"{prefix}{number}", order=number) for number in numbers]


def cases(numbers):
    return [order | {"expected": "pay" if order["context"]["order"] <= 50 else "decline"} for order in orders(numbers)]
