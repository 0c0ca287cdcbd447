"""Reads one partition's output in order, checks the chain, and hands each record to its task's checkers."""

from hashlib import sha256

from msgspec.json import decode

from tests.simulation.checkers.conflicts import Conflicts
from tests.simulation.checkers.endings import Endings
from tests.simulation.checkers.privacy import check_privacy
from tests.simulation.checkers.reach import events_in
from tests.simulation.checkers.starts import Starts
from tests.simulation.checkers.story import Story, require
from tests.simulation.checkers.writes import Writes


class Auditor:
    def __init__(self, pack, reached):
        self.pack, self.reached = pack, reached
        self.open, self.ended, self.heads = {}, set(), {}
        self.last_offset = -1

    def read(self, records, commands, outcome):
        """One decision."""
        bodies = iter(commands)
        for raw in records:
            record = decode(raw)
            try:
                self._check_chain(raw, record)
                self._check_record(record, [self._named(entry, next(bodies)) for entry in record.get("commands", ())])
            except AssertionError as violation:
                violation.add_note(f"in {raw.decode()}")
                raise
        self.last_offset = record["offset"]
        require(next(bodies, None) is None, "a command is missing from the history")
        recorded = record.get("outcome") and record["outcome"] | {"history_hash": record["hash"]}
        require(recorded == (outcome and decode(outcome)), "the outcome is not the one in the history")

    def close(self, tasks):
        require(not self.open and len(self.ended) == tasks, f"of {tasks} tasks, only {sorted(self.ended)} ended")
        self.reached["tasks"] += tasks

    def _check_chain(self, raw, record):
        unsigned = raw[: raw.rindex(b',"hash":')] + b"}"
        require(sha256(unsigned).hexdigest() == record["hash"], "a record's hash is wrong")
        require(record["task_id"] not in self.ended, "a task goes on after its outcome")
        require((record["seq"], record["prev"]) == self.heads.get(record["task_id"], (0, "")), "the chain is broken")
        require(record["offset"] > record["after"] == self.last_offset, "`after` is not the decision before")
        self.heads[record["task_id"]] = record["seq"] + 1, record["hash"]

    def _named(self, entry, body):
        command = decode(body)
        require(entry["id"] == f"{command['run']}.{command['turn']}", "the history names another command")
        require(sha256(body).hexdigest().startswith(entry["hash"]), "a command's hash is wrong")
        check_privacy(self.pack, entry["to"], command, body)
        return command

    def _check_record(self, record, commands):
        task_id = record["task_id"]
        if task_id not in self.open:
            self.open[task_id] = Story(self.pack), [Endings(), Starts(), Writes(), Conflicts()]
        story, checkers = self.open[task_id]
        story.turn_to(record, commands)
        for checker in checkers:
            checker.check(story)
        self.reached.update(events_in(story))
        if "outcome" in record:
            del self.open[task_id]
            self.ended.add(task_id)
