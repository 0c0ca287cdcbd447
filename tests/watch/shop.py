"""A pack with all that there is to watch: a planner, a validator, a model agent and an HTTP tool."""

from contextlib import contextmanager

from planbus.testing import ModelServer, ToolCall
from tests.support.backend import backend
from tests.support.packs import models, plan, planner_script, result, step, write_pack

SCRIPT = {
    "planner": planner_script(plan(step("a"))),
    "validator": {"approved": True},
    "small": lambda request: result(reason="ANSWER") if request.tool_replies else ToolCall("look", {"id": "ARGUMENT"}),
}


@contextmanager
def shop(folder, **sections):
    with ModelServer(SCRIPT) as server, backend(lambda seen: {"found": "REPLY"}) as tool:
        look = {"effect": "read", "http": {"url": tool.url}, "parameters": {"properties": {"id": {"type": "string"}}}}
        pack = {
            "models": models(server, *SCRIPT, price={"input": 2, "output": 10}),
            "planner": {"model": "planner"},
            "validator": {"model": "validator"},
            "agents": {"a": {"model": "small", "prompt": "PROMPT", "fields": ["card"], "tools": ["look"]}},
            "tools": {"look": look},
            "tasks": {"job": {"goal": "GOAL"}},
        }
        yield write_pack(folder, pack | sections), server, tool
