"""Take a command, run a handler, publish a fact. Thousands can be in flight, and a slow one blocks no other."""

import asyncio
import logging
import time
from contextlib import suppress
from functools import cached_property
from typing import NoReturn

from planbus.bus import Offsets, Record, header
from planbus.clock import now_ms
from planbus.core.codec import Unreadable
from planbus.core.commands import Command, decode_command
from planbus.core.facts import Failed, Paused, Reply, Stopped
from planbus.core.pack import Pack
from planbus.proofs import PROOF
from planbus.service import FETCH_SECONDS, Service
from planbus.telemetry import context
from planbus.telemetry.backlog import NOTE_SECONDS, note_taken
from planbus.telemetry.meters import Meters
from planbus.worker.claims import DONE, RELEASED, STOPPED, Claim
from planbus.worker.host import Host
from planbus.worker.offsets import InHand
from planbus.worker.quarantine import ALONE_AFTER_DEATHS, FAIL_AFTER_DEATHS
from planbus.worker.replies import encode_reply
from planbus.worker.runs import Run

log = logging.getLogger("planbus")

BATCH = 250
WATCH_SECONDS = 1
"""How often to look at a command that another process is running."""


class Worker(Service):
    capacity = 2000

    def __init__(self, host: Host) -> None:
        super().__init__(host.space)
        self.host = host
        self._in_hand: dict[int, InHand] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._repeats: set[asyncio.Task[None]] = set()
        self._watching = 0
        self._room = asyncio.Event()
        self._crash: BaseException | None = None

    def objection(self, command: Command) -> str | None:
        """Why a command is not this worker's to run, if it is not."""
        raise NotImplementedError

    def timeout(self, command: Command, pack: Pack) -> float:
        raise NotImplementedError

    async def handle(self, run: Run) -> Reply:
        raise NotImplementedError

    def finished(self) -> Offsets:
        return {partition: hand.finished for partition, hand in self._in_hand.items()}

    @cached_property
    def meters(self) -> Meters:
        return Meters(self.space.settings.space, self.name)

    def why_stuck(self, seconds: float) -> str:
        silence = self.host.lease.silence
        return f"has not reached Redis for {silence:.0f} seconds" if silence > seconds else super().why_stuck(seconds)

    def report(self) -> None:
        self.meters.report(len(self._tasks) - self._watching, self.capacity)

    async def _say_what_is_taken(self) -> NoReturn:
        """Where nothing is in hand, the committed offset says it already."""
        said: Offsets = {}
        when = 0.0
        while True:
            await asyncio.sleep(FETCH_SECONDS)
            taken = {partition: hand.next for partition, hand in self._in_hand.items() if hand.open}
            if taken and (taken != said or time.monotonic() - when > NOTE_SECONDS / 3) and self.host.lease.is_fresh:
                note_taken(self.space.store, self.name, taken)
                said, when = taken, time.monotonic()

    async def run(self) -> None:
        try:
            async with self.consuming(self._say_what_is_taken()) as subscription:
                while not self.stopping:
                    room = await self._wait_for_room()
                    fetched = await self.fetch(FETCH_SECONDS if room else 0, min(room, BATCH))
                    if self._crash:
                        raise self._crash
                    for partition in self._in_hand.keys() - subscription.assigned:
                        del self._in_hand[partition]
                    for partition, records in fetched.items():
                        self._start(self._in_hand.setdefault(partition, InHand()), records)
                await self._drain(min(1, self.space.settings.drain_seconds))
            # Out of the group by now, so that other replicas take the new work while this one ends the old.
            await self._drain(self.space.settings.drain_seconds - 1)
        finally:
            left = [*self._tasks.values(), *self._repeats]
            for task in left:
                task.cancel()
            if left:
                await asyncio.wait(left, timeout=2)

    async def _wait_for_room(self) -> int:
        if len(self._tasks) - self._watching >= self.capacity:
            self._room.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(FETCH_SECONDS):
                    await self._room.wait()
        return max(self.capacity - len(self._tasks) + self._watching, 0)

    async def _drain(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while len(self._tasks) > self._watching:
                    await asyncio.sleep(0.02)

    def _start(self, hand: InHand, records: list[Record]) -> None:
        create_task = asyncio.get_running_loop().create_task
        for record in records:
            if not hand.take(record.offset):
                continue
            try:
                command = decode_command(record.value or b"")
                objection = self.objection(command)
            except Unreadable as error:
                objection = f"not a command: {error}"
            if objection:
                self.space.refuse(record, objection)
                self._finish(hand, record.offset)
            elif running := self._tasks.get(command_id := f"{command.run}.{command.turn}"):
                repeat = create_task(self._follow(running, hand, record.offset))
                self._repeats.add(repeat)
                repeat.add_done_callback(self._repeats.discard)
            else:
                work = self._work(command_id, command, header(record, PROOF), hand, record.offset)
                self._tasks[command_id] = create_task(work)

    def _finish(self, hand: InHand, offset: int) -> None:
        hand.finish(offset)
        self.commits.ask()

    async def _follow(self, running: asyncio.Task[None], hand: InHand, offset: int) -> None:
        await asyncio.shield(running)
        if not self._crash:
            self._finish(hand, offset)

    async def _work(self, command_id: str, command: Command, proof: bytes | None, hand: InHand, offset: int) -> None:
        claim = Claim(self.space.store, self.host.lease, self.name, command)
        context.task_id.set(command.task_id)
        if command.traceparent:
            context.traceparent.set(command.traceparent)
        try:
            pack = self.space.catalog.revisions.get(command.revision) or await self.space.catalog.need(command.revision)
            while not await self._try(command_id, command, pack, claim, proof):
                self._watching += 1
                self._room.set()
                try:
                    await asyncio.sleep(WATCH_SECONDS)
                finally:
                    self._watching -= 1
            self._finish(hand, offset)
        except asyncio.CancelledError:
            claim.release()
            raise
        except Exception as error:
            self._crash = error  # its offset stays open, so nothing is lost
        finally:
            del self._tasks[command_id]
            self._room.set()

    async def _try(self, command_id: str, command: Command, pack: Pack, claim: Claim, proof: bytes | None) -> bool:
        """False if another process has the command, and it has to be looked at again."""
        quarantine = self.host.quarantine
        await quarantine.enter()
        try:
            mine = await claim.take()
            owner = claim.owner
            if not mine and owner == DONE:
                return True
            if not mine and owner != STOPPED:
                if self.stopping or (owner != RELEASED and await self.host.lease.is_alive(str(owner))):
                    return False
                if claim.deaths + (owner != RELEASED) < ALONE_AFTER_DEATHS:
                    if not await claim.take(owner, died=owner != RELEASED):
                        return False
                    mine = True
            if mine or owner == STOPPED:
                return await self._perform(command_id, command, pack, claim, proof)
        finally:
            quarantine.leave()
        async with quarantine.alone():
            taken = await claim.take(owner, died=owner != RELEASED)
            return taken and await self._perform(command_id, command, pack, claim, proof)

    async def _perform(self, command_id: str, command: Command, pack: Pack, claim: Claim, proof: bytes | None) -> bool:
        def send(reply: Reply) -> None:
            for body in encode_reply(reply):
                self.space.send_fact(reply, self.host.scrubber(command.revision).json(body), proof)

        run = Run(self.host, command, pack, claim, send, self.meters, self.tracing)
        reply: Reply
        if claim.owner == STOPPED or claim.told_to_stop:
            reply = run.reply(Stopped, calls=run.calls)
            reply.started_at = 0
        elif claim.deaths >= FAIL_AFTER_DEATHS:
            reply = run.failure("permanent", "it keeps killing its worker, even when it runs alone", calls=run.calls)
        elif now_ms() > command.deadline:
            return True  # the orchestrator's timer ends the task
        else:
            self.host.runs[command_id] = run
            try:
                with self.tracing.running(run):
                    reply = await run.perform(self.handle, self.timeout(command, pack))
            finally:
                del self.host.runs[command_id]
            if run.lost:
                return False
        send(reply)
        self.meters.command(reply, (reply.at - run.started_at) / 1000)
        if isinstance(reply, Failed):  # without its reason, which may quote the task's data
            log.info("%s failed: %s %s", command_id, reply.cause, reply.dependency)
        await self.space.bus.acknowledged()
        claim.finish(resumable=isinstance(reply, Failed | Paused))
        return True
