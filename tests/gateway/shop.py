"""A pack with something for each route to do."""

from tests.support.packs import step, write_pack

PHONE = "555-0199-2817"
CODE = """
def refund(order, account):
    trace(f"refund {order} to {account}")
    return {"refunded": order}

def orders():
    return [{"order": "A|1", "total": 3}]

async def echo(step):
    return Result("carrier", 0.9, evidence=[f"call {step.data.get('phone')}"], output={"objective": step.objective})

async def differ(step):
    return Result("seller", 0.9)

async def gated(step):
    while not Path(__file__).with_name(step.task_id).exists():
        await asyncio.sleep(0.02)
    return Result("carrier", 0.9)

async def flaky(step):
    if "retry" not in step.task_id:
        raise RuntimeError("planted")
    return Result("carrier", 0.9)

async def talk(step):
    message = step.data["message"]
    if message.startswith("refund"):
        try:
            return step.answer(f"refunded {(await step.call_tool('refund', order=message[7:]))['refunded']}")
        except ToolError:
            return step.answer("left alone")
    if message == "orders":
        await step.call_tool("orders")
        return step.answer("Here they are.")
    if message == "help":
        return step.hand_over("it is stuck", "One moment.")
    if message == "crash":
        raise RuntimeError("planted secret")
    said = [f"{turn['message']}>{turn['answer'][:5]}" for turn in step.data["history"]]
    return step.answer(f"hello {step.data['user']} {step.data.get('phone')} {said}")
"""


def job(*steps, approval="never", **more):
    return {"playbook": list(steps), "approval": approval, **more}


def shop(folder, name="shop", **sections):
    agents = {name: {"call": f"agents:{name}", "fields": ["phone"]} for name in ("echo", "differ", "gated", "flaky")}
    agents["talk"] = {"call": "agents:talk", "fields": ["message", "history", "user", "phone"]}
    agents["talk"]["tools"] = ["refund", "orders"]
    order = {"type": "object", "properties": {"order": {"type": "string"}}}
    pack = {
        "name": name,
        "agents": agents,
        "tools": {
            "refund": {"call": "agents:refund", "parameters": order, "bind": {"account": "context.user"}}
            | {"description": "Refunds an order.", "examples": ["refund A1", "refund my last order"]},
            "orders": {"call": "agents:orders", "effect": "read", "examples": ["orders"], "component": "table"},
        },
        "tasks": {
            "quick": job(step("echo")),
            "job": job(step("echo"), step("second", "echo", ["echo"]), approval="always"),
            "clash": job(step("echo"), step("differ"), conclusions=["carrier", "seller"]),
            "slow": job(step("gated")),
            "broken": job(step("flaky", max_retries=0)),
            "talk": job(step("talk", max_retries=0), approval="each_write"),
        },
        "chat": {"task_type": "talk", "greeting": "Hi.", "turns": 2},
        "knowledge": {"help": {}},
        "webhooks": {"hub": {"source": "github", "secret_env": "HUB_SECRET", "task_type": "quick"}},
        "sensitive": ["phone"],
    }
    return write_pack(folder, pack | sections, CODE)
