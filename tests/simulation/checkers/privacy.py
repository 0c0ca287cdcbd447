"""A command goes to its own worker, and holds no value of a field that this worker may not see."""

import re

from tests.simulation.checkers.story import require


def check_privacy(pack, to, command, body):
    if command["type"] == "Execute":
        require(to == f"agent.{command['agent']}", f"a command for {command['agent']} went to {to}")
        allowed, given = pack["agents"][command["agent"]]["fields"], command.get("data", {})
    else:
        allowed = pack["tasks"][command["task_type"]]["planner_fields"] if command["type"] == "Plan" else []
        given = command.get("fields", {})
    if command["type"] in ("Plan", "Validate"):
        # What a person typed into a plan is shown with that plan.
        body = re.sub(rb'"input_data":\{[^}]*\}', b"", body)
    seen = {name.decode() for name in re.findall(rb"secret-([a-z]+)", body)} | given.keys()
    require(seen <= set(allowed), f"{to} sees the fields {sorted(seen)}, and may see {allowed}")
