"""The orchestrator: folds facts, and publishes the history, commands and outcomes that follow from them."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import NoReturn

from planbus.bus import Headers, Offsets, Record, header
from planbus.bus.topics import agent_service
from planbus.clock import Pacer, now_ms
from planbus.core import limits
from planbus.core.codec import FORMAT, Unreadable, encode
from planbus.core.facts import Accepted, Cancelled, Fact, Stopped, TimerFired, decode_fact, partition_of
from planbus.core.fold import Folded
from planbus.core.history import is_blocked
from planbus.core.machine import Decision
from planbus.core.machine.replies import ROLE_OF
from planbus.core.states import FAILED
from planbus.core.task import Job
from planbus.core.views import outcome_event
from planbus.errors import PlanbusError
from planbus.proofs import PROOF
from planbus.service import FETCH_SECONDS, Service
from planbus.signing import Signer
from planbus.space import Space
from planbus.telemetry.context import record_headers
from planbus.worker.claims import NOW, SOON, stop_command
from planbus_services.orchestrator import reporting
from planbus_services.orchestrator.partition import Partition

log = logging.getLogger("planbus")

BATCH = 500
SNAPSHOT_PAUSE_SECONDS = 1
TIMER_SECONDS = 0.1
EVENT = ("content-type", b"application/cloudevents+json")


class Orchestrator(Service):
    name = "orchestrator"

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self._partitions: dict[int, Partition] = {}
        self._snapshots = Pacer(self._snapshot, SNAPSHOT_PAUSE_SECONDS)
        self._stops: set[asyncio.Task[None]] = set()

    def finished(self) -> Offsets:
        return {number: p.offset for number, p in self._partitions.items() if p.offset > p.published}

    async def output_is_safe(self) -> None:
        for stop in list(self._stops):
            await asyncio.shield(stop)
        await super().output_is_safe()

    def report(self) -> None:
        tasks = (task for partition in self._partitions.values() for task in partition.fold.tasks.values())
        reporting.report_open(self.space.settings.space, tasks, self.space.catalog.revisions)

    async def run(self) -> None:
        self._proofs = await self.space.proofs()
        self._signer = Signer(self.space.settings.keys()[0])
        generation, output = 0, self.space.bus.acknowledged()
        async with self.consuming(self._snapshots.run(), self._fire_timers()) as subscription:
            while not self.stopping:
                fetched = await self.fetch(FETCH_SECONDS if generation else 0.05, BATCH)
                if generation != subscription.generation:
                    generation = subscription.generation
                    await self._take_over(subscription.assigned)
                elif fetched:
                    for number, records in fetched.items():
                        await self._fold(self._partitions[number], records)
                    self.commits.ask()
                    self._snapshots.ask()
                    # One batch's output may be in flight while the next is folded, and no more.
                    output, earlier = self.space.bus.acknowledged(), output
                    await earlier
            with suppress(TimeoutError):
                await asyncio.wait_for(self._snapshot(), 3)

    async def _take_over(self, assigned: frozenset[int]) -> None:
        """Partitions that come back keep their tasks. New ones start from their snapshot, or from the topic."""
        space = self.space
        self._partitions = {number: p for number, p in self._partitions.items() if number in assigned}
        committed = await space.bus.committed(space.topics.facts, space.topics.group(self.name))
        ends = await space.bus.ends(space.topics.facts)
        for number in assigned:
            partition = self._partitions.get(number) or await Partition.load(space, number, ends.get(number, 0))
            partition.published = committed.get(number, 0)
            self._partitions[number] = partition
            self.subscription.seek(number, partition.offset)

    async def _fold(self, partition: Partition, records: list[Record]) -> None:
        for record in records:
            if record.offset < partition.offset:
                continue
            is_news = record.offset >= partition.published
            fact = self._read(record)
            if isinstance(fact, str):
                if is_news:
                    self.space.refuse(record, fact)
            else:
                if isinstance(fact, Accepted):
                    for revision in fact.revisions:
                        await self.space.catalog.need(revision)
                began = time.time_ns()
                if (folded := partition.apply(fact, record)) and is_news:
                    trace = folded.decision.task.traceparent and self.tracing.decided(folded, fact, record, began)
                    self._publish(folded, partition.number, record_headers(trace) if folded.outcome else ())
                    reporting.count(self.space.settings.space, folded, fact)
            partition.fold.progress.offset = record.offset + 1

    def _read(self, record: Record) -> Fact | str:
        """The fact, or why it is refused."""
        body = record.value or b""
        try:
            fact: Fact = decode_fact(body)
            lane = partition_of(fact.uid)
        except Unreadable as error:
            return f"not a fact: {error}"
        if not self._proofs.proves_fact(fact, body, header(record, PROOF)):
            return "the fact does not prove its sender"
        if fact.v > FORMAT:
            raise PlanbusError(f"a fact has format {fact.v}, and this planbus reads up to {FORMAT}; upgrade it")
        if lane != record.partition:
            return f"the fact belongs on partition {lane}"
        return fact if len(body) <= limits.FACT_BYTES + limits.MIB else "the fact is too large"

    def _publish(self, folded: Folded, lane: int, trace: Headers) -> None:
        """An outcome carries the task's trace on, to the upstream and the audit sink."""
        d, send, topics = folded.decision, self.space.bus.send, self.space.topics
        key = d.task.task_id.encode()
        for order in d.orders:
            proof = self._proofs.for_command(order.run, order.turn)
            send(topics.work(reporting.service_for(d, order)), lane, key, order.body, [(PROOF, proof)])
        if folded.outcome or is_blocked(d.task):
            folded.history[-1] = self._signer.sign(folded.history[-1], d.task.history_hash)
        for record in folded.history:
            send(topics.history, lane, key, record, trace)
        if (folded.outcome or d.tickets) and d.task.revisions and d.pack.rehearsal:
            if not folded.outcome:
                self._spare_people(d)
        elif folded.outcome:
            send(topics.results, lane, key, outcome_event(d.task, folded.outcome, topics.space), [EVENT, *trace])
        for job in d.stops:
            stop = asyncio.create_task(self._stop(d, job, job.run, job.turn))
            self._stops.add(stop)
            stop.add_done_callback(self._stops.discard)

    def _spare_people(self, d: Decision) -> None:
        """A rehearsal ends where a live task would wait for a person."""
        task = d.task
        fact = Cancelled(
            v=FORMAT, task_id=task.task_id, uid=task.uid, at=task.now, action_id="rehearsal", actor="planbus",
            note=f"a rehearsal asks nobody, and {d.tickets[0].reason}",
        )  # fmt: skip
        self.space.tell(fact, self._proofs)

    async def _stop(self, d: Decision, job: Job, run: str, turn: int) -> None:
        """A command that no worker has started is answered for here, so that a backlog does not hold up a cancel."""
        task = d.task
        service = agent_service(d.pack.name, job.agent) if job.agent else ROLE_OF[job.kind]
        how = SOON if task.ending and task.ending.state is FAILED else NOW
        if await stop_command(self.space.store, service, run, turn, how):
            fact = Stopped(v=FORMAT, task_id=task.task_id, uid=task.uid, at=now_ms(), run=run, turn=turn)
            self.space.send_fact(fact, encode(fact), self._proofs.for_command(run, turn))

    async def _fire_timers(self) -> NoReturn:
        while True:
            await asyncio.sleep(TIMER_SECONDS)
            now = now_ms()
            if due := [task for partition in self._partitions.values() for task in partition.due(now)]:
                for task in due:
                    self.space.tell(TimerFired(v=FORMAT, task_id=task.task_id, uid=task.uid, at=now), self._proofs)
                await self.space.bus.acknowledged()

    async def _snapshot(self) -> None:
        """One partition at a time: a draft is copied several times on its way, here and in the key store."""
        for partition in list(self._partitions.values()):
            if partition.has_changed and self._partitions.get(partition.number) is partition:
                draft = partition.draft_snapshot()
                await self.output_is_safe()
                if not await partition.save(draft):
                    self._snapshots.ask()
