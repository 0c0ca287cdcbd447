"""A small help desk, as a pack."""

import json

from tests.support.packs import models, one_agent, write_pack

HELP = [
    {"id": "refunds", "title": "Refunds", "text": "A refund takes five days.", "team": "billing"},
    {"id": "post", "title": "Postage", "text": "Postage is free, also for a refund."},
]
TALKER = {"fields": ["message", "history", "user"], "answer": "text"}
KNOWS = {"knowledge": [{"base": "help"}]}
TOOLS = """
def orders(**arguments):
    trace(f"orders {arguments}")
    if arguments.get("id") == "gone":
        raise ToolError("no such order")
    return [{"id": "A1", "state": "sent"}]
"""
ORDERS = {
    "description": "Finds an order.",
    "effect": "read",
    "call": "agents:orders",
    "parameters": {"type": "object", "properties": {"id": {"type": "string"}}},
}


def desk(folder, agent, server=None, code="", **sections):
    sections |= {"models": models(server, "m")} if server else {}
    sections = {"chat": {"task_type": "job"}, "knowledge": {"help": {"documents": ["help.jsonl"]}}} | sections
    write_pack(folder, one_agent(agent, **sections), TOOLS + code)
    (folder / "help.jsonl").write_text("".join(json.dumps(document) + "\n" for document in HELP))
    return folder


def turn(message, task_id="t", user="ann", history=()):
    context = {"message": message, "user": user, "history": list(history)}
    return {"task_id": task_id, "task_type": "job", "context": context}
