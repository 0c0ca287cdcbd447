"""What a worker makes of a command. It keeps the real write guard's rules, and knows only what the command says."""

import msgspec

from planbus.core.calls import write_hash
from planbus.core.plans import ExecutionPlan
from planbus.core.rules import check_plan
from tests.simulation.packs import CONCLUSIONS, new_plan

CAUSES = ["error", "timeout", "unavailable", "outage", "bad_answer", "permanent"]


def failure(cause, **fields):
    return {"type": "Failed", "cause": cause, "reason": f"simulated {cause}", **fields}


class Workers:
    def __init__(self, dice, pack, revision):
        self.dice, self.pack, self.revision = dice, pack, revision
        self.epoch = "e0"
        self._down = set()

    def answer(self, command):
        dice, rules = self.dice, self.pack["tasks"].get(command["task_type"], {})
        usage = {"input_tokens": dice.randint(1, 99), "output_tokens": dice.randint(1, 20), "cost": dice.random() / 99}
        calls = [{"key": dice.tag(), "kind": "model", "name": "big", "status": "done", "usage": usage}]
        if rules.get("budget") and command["spent"]["input_tokens"] > rules["budget"]["tokens"]:
            return failure("budget", calls=[])
        reply = self._writes(command, rules, calls) or self._mishap(command) or self._success(command, rules)
        return reply | {"calls": calls}

    def _mishap(self, command):
        dice, run = self.dice, command["run"]
        if run in self._down and dice.fault(0.8):
            return failure("outage", dependency="model:small")
        if not dice.fault(0.15):
            return None
        cause = dice.choice(CAUSES)
        if cause == "outage":
            self._down.add(run)
        if cause in ("timeout", "unavailable", "outage"):
            dependency = dice.choice(["model:big", "model:small", "tool:look", "tool:peek"])
            return failure(cause, dependency=dependency, retry_after=dice.choice([0, 0, 4]))
        return failure(cause)

    def _success(self, command, rules):
        dice = self.dice
        match command["type"]:
            case "Plan":
                same = command.get("previous") if dice.chance(0.3) else None
                return {"type": "PlanProposed", "plan": same or new_plan(dice, self.pack)}
            case "Validate":
                plan = msgspec.convert(command["plan"], ExecutionPlan)
                problems = check_plan(plan, self.revision, self.revision.tasks[command["task_type"]])
                problems += ["it drifts"] * dice.fault(0.15)
                return {"type": "PlanChecked", "verdict": {"approved": not problems, "problems": problems}}
            case "Classify":
                result = {"conclusion": "none" if dice.fault(0.1) else dice.choice(list(self.pack["tasks"]))}
            case "Conclude":
                honest = command.get("settled") if not dice.fault(0.1) else None
                result = {"conclusion": honest or dice.choice(rules["conclusions"] or ["done"])}
            case _:
                result = self._finding()
        return {"type": "Finished", "result": result | {"confidence": 0.3 if dice.fault(0.08) else 0.9}}

    def _finding(self):
        dice = self.dice
        conclusion = dice.choice(CONCLUSIONS) if dice.fault(0.3) else dice.choice(["seller", "noted"])
        items = "no list" if dice.fault(0.03) else list(range(dice.randint(0, 3)))
        return {"conclusion": conclusion, "evidence": [dice.tag()], "output": {"list": items}}

    def _writes(self, command, rules, calls):
        """Make the agent's writes. The reply is returned if one of them ends the turn."""
        for tool in self.pack["agents"][command["agent"]]["tools"] if "agent" in command else ():
            if self.pack["tools"][tool]["effect"] == "write" and (reply := self._write(command, rules, tool, calls)):
                return reply
        return None

    def _write(self, command, rules, tool, calls):
        writes, name = command["writes"], command["subtask_id"]
        key, repeatable = f"{command['write_scope']}/{name}/{tool}", self.pack["tools"][tool].get("idempotent", False)
        call = {"key": key, "kind": "write", "name": tool, "input": name, "repeatable": repeatable}
        if earlier := writes.get("made", {}).get(key):
            if earlier["status"] != "unknown":
                return None
            if not earlier.get("repeatable"):
                return failure("unknown_write")
        else:
            if command.get("reconsider") or write_hash(tool, msgspec.json.encode(name)) in command.get("rejected", ()):
                return None
            granted = writes.get("grants", {}).get(key)
            if granted is None and rules["approval"] == "each_write":
                return {"type": "Paused", "write": call | {"status": "failed"}, "reason": "it needs approval"}
            if self.epoch != (granted or writes["epoch"]):
                calls.append(call | {"status": "unknown", "repeatable": False})
                return failure("unknown_write")
        status = self.dice.choice(["unknown", "unknown", "failed", "refused"]) if self.dice.fault(0.3) else "done"
        calls.append(call | {"status": status})
        if status == "unknown" and not repeatable:
            return failure("unknown_write")
        return failure("unavailable", dependency=f"tool:{tool}") if status in ("unknown", "failed") else None
