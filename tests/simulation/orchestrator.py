"""The real fold over a log, with snapshots and restarts. Whatever is folded again must come out the same."""

from msgspec import json

from planbus.core.facts import decode_fact
from planbus.core.fold import Fold, Progress
from planbus.core.task import Task
from tests.simulation.checkers import require

_decode_tasks = json.Decoder(dict[str, Task]).decode


def output_of(folded):
    return folded and (folded.history, [order.body for order in folded.decision.orders], folded.outcome)


class Orchestrator:
    def __init__(self, revisions):
        self.revisions, self.fold = revisions, Fold(revisions)
        self.log = []
        self.snapshot()

    def append(self, body):
        folded = self._apply(body)
        self.log.append((body, output_of(folded)))
        return folded

    def snapshot(self):
        self._snapshot = json.encode(self.fold.progress), json.encode(self.fold.tasks)

    def restart(self):
        progress, tasks = self._snapshot
        self.fold = Fold(self.revisions, json.decode(progress, type=Progress))
        self.fold.tasks = _decode_tasks(tasks)
        self._catch_up("a restart from a snapshot")

    def refold(self):
        self.fold = Fold(self.revisions)
        self._catch_up("a refold")

    def _catch_up(self, what):
        for body, output in self.log[self.fold.progress.offset :]:
            require(output_of(self._apply(body)) == output, f"{what} gives other output for {body}")

    def _apply(self, body):
        progress = self.fold.progress
        progress.offset += 1
        return self.fold.apply(decode_fact(body), body, progress.offset - 1)
