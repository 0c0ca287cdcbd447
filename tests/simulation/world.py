"""One seed's world: a pack, a few tasks on one partition, and a clock that jumps from event to event."""

from heapq import heappop, heappush
from itertools import count

from msgspec.json import decode, encode

from planbus.core.pack import Pack
from tests.simulation import people
from tests.simulation.checkers import Auditor, require
from tests.simulation.dice import Dice
from tests.simulation.orchestrator import Orchestrator, output_of
from tests.simulation.packs import new_context, new_pack
from tests.simulation.workers import Workers

TASKS = 10
START = 1_000_000
HEALED = START + 60_000
MOST_EVENTS = 100_000


class World:
    def __init__(self, seed, reached):
        self.dice, self.reached = Dice(seed), reached
        self.dice.trouble = self.dice.choice([0.3, 1, 1, 2])
        self.pack = new_pack(self.dice)
        revision = Pack.model_validate(self.pack)
        self.orchestrator = Orchestrator({"r": revision})
        self.workers = Workers(self.dice, self.pack, revision)
        self.auditor = Auditor(self.pack, reached)
        self.now, self._events, self._numbers = START, [], count()
        self._queued, self._stopped, self._wakes = set(), set(), {}

    def run(self):
        for number in range(TASKS):
            self._after(number * 1000, self._submit, number)
        for _ in range(MOST_EVENTS):
            if not self._events:
                break
            self.now, _, action, arguments = heappop(self._events)
            if self.now >= HEALED:
                self.dice.trouble = 0
            action(*arguments)
        require(not self._events, "the world does not come to rest")
        self.orchestrator.refold()
        self.auditor.close(TASKS)

    def _after(self, ms, action, *arguments):
        heappush(self._events, (self.now + int(ms), next(self._numbers), action, arguments))

    def _delay(self, usual):
        return self.dice.random() * (20_000 if self.dice.fault(0.04) else usual)

    # The bus

    def _send(self, task_id, fact, delay=0):
        skew = self.dice.randint(-500, 500) if self.dice.fault(0.05) else 0
        head = {"v": 1, "task_id": task_id, "uid": f"0-{task_id}", "at": self.now + skew, "epoch": self.workers.epoch}
        body = encode(head | fact)
        self._after(delay, self._deliver, body)
        if self.dice.fault(0.3 if fact["type"] == "Accepted" else 0.05):
            self.reached[f"fault: repeated {fact['type']}"] += 1
            self._after(delay + self.dice.choice([0, 1000, 100_000]) * self.dice.random(), self._deliver, body)

    def _deliver(self, body):
        if folded := self.orchestrator.append(body):
            self.auditor.read(*output_of(folded))
            self._react(folded)
        else:
            self.reached["fault: fact ignored as a repeat or late"] += 1
        for name, probability, happen in (
            ("snapshot", 0.04, self.orchestrator.snapshot),
            ("restart", 0.02, self.orchestrator.restart),
            ("key store wiped", 0.002, self._wipe),
        ):
            if self.dice.fault(probability):
                self.reached[f"fault: {name}"] += 1
                happen()

    def _wipe(self):
        self.workers.epoch = self.dice.tag()

    def _submit(self, number):
        dice = self.dice
        fact = {"position": [0, number, self.now], "task_type": dice.choice(list(self.pack["tasks"]))}
        if dice.chance(0.01):
            fact |= {"type": "Refused", "reason": "its context is too large"}
        else:
            fact |= {"type": "Accepted", "revisions": ["r"], "content_hash": "", "context": new_context()}
        self._send(f"t{number}", fact | ({"task_type": "", "goal": "Help."} if dice.chance(0.1) else {}))

    def _react(self, folded):
        decision, dice = folded.decision, self.dice
        task = decision.task
        for order in decision.orders:
            self._queued.add((order.run, order.turn))
            self._after(self._delay(300), self._start, decode(order.body))
        for job in decision.stops:
            self._stop(task.task_id, job.run, job.turn)
        if folded.outcome:
            return
        if self._wakes.get(task.task_id) != task.wake:
            self._wakes[task.task_id] = task.wake
            self._after(max(task.wake - self.now, 0) + self._delay(100), self._fire, task.task_id)
        for record in folded.history if decision.tickets else ():
            for ticket in decode(record).get("tickets", ()):
                self._act(task.task_id, self._delay(4000), *people.answers(dice, self.pack, ticket))
        if task.plan and dice.fault(0.06):
            self._act(task.task_id, self._delay(500), people.edit(dice, self.pack, task))
        if dice.fault(0.004):
            self._act(task.task_id, self._delay(500), {"type": "Cancelled"})

    def _act(self, task_id, delay, *actions):
        for action in actions:
            self._send(task_id, action | {"action_id": self.dice.tag(), "actor": "ann"}, delay)

    def _fire(self, task_id):
        task = self.orchestrator.fold.tasks.get(task_id)
        if task and task.wake <= self.now:
            self._send(task_id, {"type": "TimerFired", "at": self.now}, self._delay(20))
            self._after(10_000, self._fire, task_id)

    # Workers

    def _stop(self, task_id, run, turn):
        self._stopped.add((run, turn))
        if (run, turn) in self._queued:
            self._queued.remove((run, turn))
            self._send(task_id, {"type": "Stopped", "run": run, "turn": turn}, self._delay(20))

    def _start(self, command):
        name = command["run"], command["turn"]
        if name not in self._queued:
            return
        self._queued.remove(name)
        head = {"run": command["run"], "turn": command["turn"], "started_at": self.now}
        reply, takes = self.workers.answer(command), self._delay(600)
        if takes > 500:
            self._send(command["task_id"], head | {"type": "Progressed"}, self._delay(500))
        self._after(takes, self._finish, command["task_id"], head, reply)

    def _finish(self, task_id, head, reply):
        dice, delay = self.dice, self._delay(20)
        if (head["run"], head["turn"]) in self._stopped and dice.chance(0.6):
            reply = {"type": "Stopped", "calls": reply["calls"]}
        if dice.fault(0.05):
            # A long log goes ahead of the answer. A worker that takes over from there reports it all again.
            self._send(task_id, head | {"type": "Progressed", "calls": reply["calls"]}, delay)
            reply = reply if dice.chance(0.3) else reply | {"calls": []}
        self._send(task_id, head | reply, delay)
