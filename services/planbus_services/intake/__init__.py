"""Intake: the only reader of the public topic. It validates, drops repeats, pins a revision and publishes a fact."""

import logging
from typing import Any

import msgspec
from aiokafka.partitioner import murmur2
from msgspec import Raw

from planbus.bus import Offsets, Record, header
from planbus.canary.records import is_shadow
from planbus.clock import now_ms
from planbus.core.codec import FORMAT, encode, short_hash
from planbus.core.facts import Accepted, Position, Refused, Seed
from planbus.core.limits import RETENTION_SECONDS
from planbus.routing import route
from planbus.service import FETCH_SECONDS, Service
from planbus.space import Space
from planbus.submissions import (
    RETRY,
    RefusedTaskError,
    Submission,
    read_submission,
    rehearsed_revision,
    traceparent_of,
    unwrap,
)
from planbus_services.intake.canaries import enrol
from planbus_services.intake.window import Window

log = logging.getLogger("planbus")

BATCH = 250


class Intake(Service):
    name = "intake"

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self._done: Offsets = {}
        self._lanes = 0

    def finished(self) -> Offsets:
        return self._done

    async def run(self) -> None:
        space = self.space
        self._proofs = await space.proofs()
        self._window = Window(space, self._proofs)
        async with self.consuming(space.catalog.follow()):
            while not self.stopping:
                fetched = await self.fetch(FETCH_SECONDS, BATCH)
                if fetched:
                    await self._take([record for records in fetched.values() for record in records])
                    self._done |= {partition: records[-1].offset + 1 for partition, records in fetched.items()}
                    self.commits.ask()

    async def _take(self, records: list[Record]) -> None:
        await self._count_lanes()
        self._caught_up = False
        read = [(record, fact) for record in records if (fact := await self._read(record))]
        with self.tracing.accepting(read):
            await self._admit(read)

    async def _admit(self, read: list[tuple[Record, Accepted | Refused]]) -> None:
        space = self.space
        refusals = await self._window.claim([fact for _, fact in read])
        shadows = []
        # In the order of the public topic, which the orchestrator relies on to spot a redelivery.
        for (record, fact), (is_new, refusal) in zip(read, refusals, strict=True):
            if reason := refusal or (fact.reason if isinstance(fact, Refused) else None):
                space.refuse(record, reason, fact.task_id)
            if is_new:
                if space.catalog.canaries and isinstance(fact, Accepted) and (shadow := enrol(space.catalog, fact)):
                    shadows.append(shadow)
                space.tell(fact, self._proofs)
        if shadows:
            for shadow, (is_new, _) in zip(shadows, await self._window.claim(shadows), strict=True):
                if is_new:
                    space.tell(shadow, self._proofs)
        await space.bus.acknowledged()

    async def _count_lanes(self) -> None:
        lanes = await self.space.bus.partitions(self.space.topics.facts) or self._lanes
        if lanes != self._lanes:
            before = (await self.space.store.read("partitions")).get("facts", str(lanes))
            if before != str(lanes):
                log.warning("the facts topic went from %s to %d partitions; open tasks stay on theirs", before, lanes)
            self.space.store.write("partitions", {"facts": str(lanes)}, 100 * RETENTION_SECONDS)
            self._lanes = lanes

    async def _read(self, record: Record) -> Accepted | Refused | None:
        try:
            submission, seed = self._parse(record)
            rehearsed = rehearsed_revision(self._proofs, record)
            revisions = await (self._rehearse(submission, rehearsed) if rehearsed else self._route(submission))
        except RefusedTaskError as error:
            if error.task_id is None:
                self.space.refuse(record, str(error))
                return None
            return Refused(**self._head(record, error.task_id), task_type=error.task_type, reason=str(error))
        return Accepted(
            **self._head(record, submission.task_id),
            task_type=submission.task_type or "",
            revisions=revisions,
            content_hash=submission.content_hash,
            goal=submission.goal or "",
            context={name: Raw(encode(value)) for name, value in (submission.context or {}).items()},
            seed=seed,
            traceparent=traceparent_of(record),
        )

    def _parse(self, record: Record) -> tuple[Submission, Seed | None]:
        if not self._proofs.proves_retry(record.value or b"", header(record, RETRY)):
            return read_submission(unwrap(record)), None
        task, seed = msgspec.json.decode(record.value or b"", type=tuple[dict[str, object], Seed])
        if is_shadow(seed.retry_of):  # its retry would be a live task that believes in writes which were never made
            raise RefusedTaskError("a shadow cannot be retried")
        return read_submission(task), seed

    async def _route(self, submission: Submission) -> list[str]:
        """Before refusing a type, see whether a pack that has it has only just been applied."""
        try:
            return route(self.space.catalog, submission)
        except RefusedTaskError:
            if self._caught_up:
                raise
        await self.space.catalog.catch_up()
        self._caught_up = True
        return route(self.space.catalog, submission)

    async def _rehearse(self, submission: Submission, revision: str) -> list[str]:
        catalog = self.space.catalog
        if revision not in catalog.revisions:
            await catalog.catch_up()
        pack = catalog.revisions.get(revision)
        if pack is None or not pack.rehearsal or submission.task_type not in pack.tasks:
            reason = f"the revision {revision} is no rehearsal of the task type {submission.task_type!r}"
            raise RefusedTaskError(reason, submission.task_id, submission.task_type)
        return [revision]

    def _head(self, record: Record, task_id: str) -> dict[str, Any]:
        """The uid fixes the task's partition for life, so the topic can grow under it."""
        key, position = task_id.encode(), Position(record.partition, record.offset, record.timestamp)
        lane = (murmur2(key) & 0x7FFFFFFF) % self._lanes if self._lanes > 1 else 0
        uid = f"{lane}-{record.timestamp:x}{short_hash(encode([self.space.settings.space, task_id, position]))[:12]}"
        return {"v": FORMAT, "task_id": task_id, "uid": uid, "at": now_ms(), "position": position}
