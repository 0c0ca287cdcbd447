"""One partition in the orchestrator's memory: its open tasks, their timers, and their snapshot."""

import logging
from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from typing import Self

import msgspec

from planbus.bus import Record
from planbus.core.codec import FORMAT, encode
from planbus.core.facts import Fact
from planbus.core.fold import Fold, Folded, Progress
from planbus.core.limits import RETENTION_SECONDS
from planbus.core.task import Task
from planbus.space import Space

log = logging.getLogger("planbus")

REFIRE_MS = 10_000
_decode_task = msgspec.json.Decoder(Task).decode

Draft = tuple[dict[str, str | None], bool]
"""The fields to write, and whether they are the whole snapshot."""


class Partition:
    def __init__(self, space: Space, number: int, fold: Fold) -> None:
        self.number, self.fold = number, fold
        self.published = 0
        """Facts below this offset have had their output published, by this process or another."""
        self._store, self._key = space.store, f"snapshot:{number}"
        self._saved: str | None = None
        """The offset of the stored snapshot, as this process last saw it."""
        self._saved_offset = 0
        self._whole = True
        self._stored: set[str] = set()
        self._changed: set[str] = set()
        self._timers: list[tuple[int, str]] = []

    @classmethod
    async def load(cls, space: Space, number: int, end: int) -> Self:
        partition = cls(space, number, Fold(space.catalog.revisions))
        row = await space.store.read(partition._key)
        partition._saved = row.get("offset")
        if row.get("v") == str(FORMAT) and int(row["offset"]) <= end:
            fold = partition.fold
            fold.progress = msgspec.json.decode(row["progress"], type=Progress)
            fold.tasks = {name[1:]: _decode_task(value) for name, value in row.items() if name[0] == "."}
            for revision in {revision for task in fold.tasks.values() for revision in task.revisions}:
                await space.catalog.need(revision)
            partition._whole, partition._stored, partition._saved_offset = False, set(fold.tasks), partition.offset
            partition._reset_timers()
        elif end:
            log.info("partition %d has no snapshot; rebuilding it from the topic", number)
        return partition

    @property
    def offset(self) -> int:
        return self.fold.progress.offset

    def apply(self, fact: Fact, record: Record) -> Folded | None:
        known = self.fold.tasks.get(fact.task_id)
        wake = known.wake if known else 0
        folded = self.fold.apply(fact, record.value or b"", record.offset)
        if folded:
            task = folded.decision.task
            self._changed.add(task.task_id)
            if task.wake != wake and not folded.outcome:
                heappush(self._timers, (task.wake, task.task_id))
        return folded

    def due(self, now: int) -> Iterator[Task]:
        if self.offset < self.published:
            return  # still rebuilding: these timers may have fired long ago
        if len(self._timers) > 2 * len(self.fold.tasks) + 1000:
            self._reset_timers()
        fired: set[str] = set()
        while self._timers and self._timers[0][0] <= now:
            task = self.fold.tasks.get(heappop(self._timers)[1])
            if task and task.wake <= now and task.task_id not in fired:
                fired.add(task.task_id)
                heappush(self._timers, (now + REFIRE_MS, task.task_id))
                yield task

    def _reset_timers(self) -> None:
        self._timers = [(task.wake, task.task_id) for task in self.fold.tasks.values()]
        heapify(self._timers)

    @property
    def has_changed(self) -> bool:
        return self.offset >= self.published and self.offset > self._saved_offset

    def draft_snapshot(self) -> Draft:
        """Take it between two facts. It may be saved once all output so far is acknowledged."""
        tasks, whole = self.fold.tasks, self._whole
        fields: dict[str, str | None] = {"v": str(FORMAT), "offset": str(self.offset)}
        fields["progress"] = encode(self.fold.progress).decode()
        if whole:
            self._stored = set()
        for task_id in tasks if whole else self._changed:
            if task := tasks.get(task_id):
                fields[f".{task_id}"] = encode(task).decode()
                self._stored.add(task_id)
            elif task_id in self._stored:
                fields[f".{task_id}"] = None
                self._stored.remove(task_id)
        self._changed, self._whole = set(), True  # until this draft is known to be saved
        return fields, whole

    async def save(self, draft: Draft) -> bool:
        """Only over the snapshot that this process last saw, so a paused orchestrator cannot spoil its successor's."""
        fields, whole = draft
        found = await self._store.write(
            self._key, fields, RETENTION_SECONDS, when={"offset": self._saved}, replace=whole
        )
        self._whole = found is not None
        self._saved = (fields if found is None else found).get("offset")
        self._saved_offset = int(self._saved or 0)
        return found is None
