"""Plays everyone around the machine for one task: intake, workers, people and the clock."""

import json

from planbus.core.facts import decode_fact
from planbus.core.fold import Fold
from planbus.core.pack import Pack
from planbus.core.views import view

START = 1_000_000
CONTEXT = {"order": "A17", "claim": "broken", "card": "4111", "parcels": ["p1", "p2", "p3"]}
PACK = {
    "name": "shop",
    "models": {"m": {"model": "m"}},
    "tools": {
        "track": {"effect": "read", "fallback": "track_slowly"},
        "track_slowly": {"effect": "read"},
        "refund": {"effect": "write"},
    },
    "agents": {
        "reader": {"fields": ["order", "parcels"], "tools": ["track"]},
        "flaky": {"fields": ["order", "parcels"], "fallback": "judge"},
        "judge": {"fields": ["claim"]},
        "payer": {"fields": ["order"], "tools": ["refund"], "fallback": "judge"},
    },
}


def step(name, *dependencies, agent="reader", **more):
    return {"subtask_id": name, "agent_type": agent, "objective": "Do it.", "dependencies": list(dependencies)} | more


def playbook(*steps, **rules):
    return Driver({"playbook": list(steps), "agents": list(PACK["agents"]), **rules})


def planned(*steps, strategy="terminate", **rules):
    """A task whose planner proposed these steps, and whose validator passed them."""
    task = Driver(rules)
    task.propose(*steps, strategy=strategy)
    task.validate()
    return task


class Driver:
    def __init__(self, rules, *, pack=None, context=CONTEXT, task_type="job", seed=None):
        pack = Pack.model_validate(PACK | {"tasks": {"job": {"goal": "Decide.", **rules}}} | (pack or {}))
        self.fold = Fold({"r1": pack})
        self.now, self.offset = START, 0
        self.open = {}
        """Commands that await an answer, by subtask ID or, for the model roles, by type."""
        self.sent, self.records, self.stops = [], [], []
        self.outcome = None
        fields = {"position": [0, 0, START], "revisions": ["r1"], "content_hash": "", "seed": seed}
        self.task = self.tell("Accepted", task_type=task_type, context=context, **fields).decision.task

    def tell(self, kind, **fields):
        """Fold one fact. None means that the machine ignored it."""
        fact = {"type": kind, "v": 1, "task_id": "t", "uid": "0-u", "at": self.now, "epoch": "e1", **fields}
        body = json.dumps(fact).encode()
        folded = self.fold.apply(decode_fact(body), body, self.offset)
        self.offset += 1
        if folded:
            commands = [json.loads(order.body) for order in folded.decision.orders]
            self.sent += commands
            self.open |= {command.get("subtask_id", command["type"]): command for command in commands}
            self.records += map(json.loads, folded.history)
            self.stops += [job.node or job.kind for job in folded.decision.stops]
            self.outcome = folded.outcome and json.loads(folded.outcome)
        return folded

    def wait(self, seconds):
        self.now += round(seconds * 1000)
        return self.tell("TimerFired")

    # Workers

    def reply(self, name, kind, **fields):
        command = self.open[name] if kind == "Progressed" else self.open.pop(name)
        return self.tell(kind, run=command["run"], turn=command["turn"], started_at=self.now, **fields)

    def finish(self, name, conclusion="ok", confidence=0.9, calls=(), **result):
        result |= {"conclusion": conclusion, "confidence": confidence}
        return self.reply(name, "Finished", result=result, calls=calls)

    def fail(self, name, cause="permanent", reason="it broke", **fields):
        return self.reply(name, "Failed", cause=cause, reason=reason, **fields)

    def propose(self, *steps, strategy="terminate"):
        self.reply("Plan", "PlanProposed", plan={"goal": "Decide.", "subtasks": steps, "fallback_strategy": strategy})

    def validate(self, *problems):
        self.reply("Validate", "PlanChecked", verdict={"approved": not problems, "problems": problems})

    # People. Each returns why the machine refused, or "".

    def act(self, kind, **fields):
        return self.tell(kind, **{"action_id": f"a{self.offset}", "actor": "ann"} | fields).decision.refusal

    def approve(self, ticket=None):
        ticket = ticket or self.ticket
        return self.act("Approved", ticket_id=ticket["ticket_id"], subject=ticket["subject"])

    def resolve(self, how, conclusion=None, ticket=None, **fields):
        result = conclusion and {"conclusion": conclusion, "confidence": 1}
        return self.act("Resolved", ticket_id=(ticket or self.ticket)["ticket_id"], how=how, result=result, **fields)

    def edit(self, *put, remove=()):
        return self.act("Edited", plan_hash=self.task.plan_hash, put=put, remove=remove)

    # What can be seen

    @property
    def state(self):
        return self.records[-1]["state"]

    @property
    def states(self):
        return {subtask["subtask_id"]: subtask["state"] for subtask in view(self.task)["subtasks"]}

    @property
    def tickets(self):
        return view(self.task).get("tickets", [])

    @property
    def ticket(self):
        (only,) = self.tickets
        return only

    def moves(self, name=None):
        """The states that the task, or a subtask, went through, each with its cause."""
        transitions = (move for record in self.records for move in record.get("transitions", ()))
        return [(after, cause) for subject, _, after, cause in transitions if subject == name]

    def runs_of(self, name):
        return sum(command.get("subtask_id", command["type"]) == name for command in self.sent)
