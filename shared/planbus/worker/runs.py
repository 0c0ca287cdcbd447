"""One command while it runs: its clock, its calls, and how it ends."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

from planbus.clock import now_ms
from planbus.core.calls import Call, Writes
from planbus.core.codec import FORMAT
from planbus.core.commands import Command
from planbus.core.facts import Cause, Failed, Paused, Progressed, Reply, Stopped
from planbus.core.limits import clip
from planbus.core.pack import Pack, TaskType
from planbus.errors import DependencyError, PlanbusError, ToolError
from planbus.telemetry.meters import Meters
from planbus.telemetry.tracing import Tracing
from planbus.worker.claims import NOW, Claim
from planbus.worker.host import Host

log = logging.getLogger("planbus")
R = TypeVar("R", bound=Reply)

ANNOUNCE_SECONDS = 0.5
"""A command that takes longer says that it has started. Quick ones spare the bus that fact."""
PATIENCE_SECONDS = 3
"""How long a call under way may go on once its command is to end."""


class Halt(BaseException):
    """Unwinds a handler whose run has ended. It is no Exception, so that an agent's own `except` lets it pass."""


def dependency_of(call: Call) -> str:
    return f"{'tool' if call.kind in ('read', 'write') else call.kind}:{call.name}"


class Run:
    def __init__(
        self, host: Host, command: Command, pack: Pack, claim: Claim, send: Callable[[Reply], None],
        meters: Meters, tracing: Tracing,
    ) -> None:  # fmt: skip
        self.meters, self._tracing = meters, tracing
        self.host, self.command, self.pack, self.claim, self._send = host, command, pack, claim, send
        self.started_at = now_ms()
        self.calls: list[Call] = []
        """This turn's calls, to be reported."""
        self.recorded: dict[str, Call] = {}
        self.ending: Reply | None = None
        self.lost = False
        """Whether another process has taken the command over."""
        self.loop = asyncio.get_running_loop()
        self._confirmed_at = self.loop.time()
        self._open: list[Call] = []
        self._waiters = 0
        self._task: asyncio.Task[Any] | None = None
        self._cut_at: float | None = None
        self._announced = self._writing = self._timed_out = False
        if claim.row:
            earlier, self.calls = claim.recorded()
            # For the writes of earlier turns the command is the authority: a person may have ruled on them.
            self.recorded = {call.key: call for call in earlier if call.kind != "write"}
            self.recorded |= {call.key: call for call in self.calls}

    @property
    def task_type(self) -> TaskType:
        return self.pack.tasks.get(self.command.task_type) or TaskType()

    def reply(self, kind: type[R], **fields: Any) -> R:
        command = self.command
        return kind(
            v=FORMAT, task_id=command.task_id, uid=command.uid, at=now_ms(), epoch=self.host.lease.epoch,
            run=command.run, turn=command.turn, started_at=self.started_at, **fields,
        )  # fmt: skip

    def failure(self, cause: Cause, reason: str, **fields: Any) -> Failed:
        return self.reply(Failed, cause=cause, reason=self.scrub(reason), **fields)

    def scrub(self, message: str) -> str:
        return clip(self.host.scrubber(self.command.revision).text(message), 2000)

    def halt(self, ending: Reply) -> NoReturn:
        self.ending = self.ending or ending
        raise Halt

    async def perform(self, handler: Callable[["Run"], Awaitable[Reply]], timeout: float) -> Reply:
        self._task = asyncio.current_task()
        self._timeout, self._due = timeout, self.loop.time() + timeout
        self._timer = self.loop.call_later(min(timeout, ANNOUNCE_SECONDS), self._tick)
        try:
            reply = await handler(self)
        except asyncio.CancelledError:
            assert self._task
            if self._cut_at is None and self._task.cancelling():
                raise
            while self._task.uncancel():
                pass
            reply = self.reply(Stopped) if self._cut_at else self.failure("error", "the agent was cancelled")
        except BaseException as error:  # an agent may even call sys.exit
            reply = self.ending or self._explain(error)
        finally:
            self._timer.cancel()
            self._task = None
        self.ending = self.ending or reply
        for _ in range(PATIENCE_SECONDS * 20):
            if not self._open:  # calls that the agent started side by side, and left behind
                break
            await asyncio.sleep(0.05)
        self.ending.calls, self.ending.at = self.calls, now_ms()
        return self.ending

    def _explain(self, error: BaseException) -> Failed:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, DependencyError):
            cause: Cause = "outage" if error.outage else "unavailable"
            return self.failure(cause, str(error), dependency=error.dependency, retry_after=error.retry_after)
        if isinstance(error, PlanbusError):
            return self.failure("permanent", str(error))
        return self.failure("error", f"{type(error).__name__}: {error}")

    # The clock

    def stop(self, how: str) -> None:
        """No new call starts. Under SOON, a handler that needs none may still finish."""
        self.claim.row[f"s{self.command.turn}"] = how
        self._cut(at_once=how == NOW and not self._open)

    def _cut(self, *, at_once: bool) -> None:
        if self._cut_at is None and self._task:
            self._cut_at = self.loop.time() + (0 if at_once else PATIENCE_SECONDS)
            self._timer.cancel()
            self._timer = self.loop.call_later(0, self._tick)

    def _tick(self) -> None:
        now = self.loop.time()
        if self._cut_at is not None:
            wait = self._cut_at - now
            if wait <= 0.001 and self._task:
                self._task.cancel()
                wait = 1  # again, should the agent swallow it
        elif now >= self._due - 0.001 and not self._waiters:
            self._timed_out = True
            last = self._open[-1] if self._open else None
            dependency = dependency_of(last) if last else ""
            reason = f"it took longer than its timeout of {self._timeout:g} seconds"
            self.ending = self.ending or self.failure("timeout", reason, dependency=dependency)
            self._cut(at_once=not any(call.kind == "write" for call in self._open))
            return
        else:
            if not self._announced:
                self._announced = True
                self._send(self.reply(Progressed))
            wait = max(self._due - now, 0.25 if self._waiters else 0)
        self._timer = self.loop.call_later(wait, self._tick)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Time spent queueing for a limit does not count toward the timeout."""
        if not self._waiters:
            self._waiting_since = self.loop.time()
        self._waiters += 1
        try:
            yield
        finally:
            self._waiters -= 1
            if not self._waiters:
                self._due += self.loop.time() - self._waiting_since

    # Calls

    def resolve(self, kind: str, name: str) -> str:
        """The model or tool to use in place of `name`: its fallback, where the machine has given up on it."""
        seen = set()
        while (dependency := f"{kind}:{name}") in self.command.avoid and name not in seen:
            seen.add(name)
            name = self.pack.dependency(dependency).fallback or name
        return name

    async def may_write(self, call: Call, writes: Writes, *, same_key: bool) -> bool:
        """False if the key store may have lost the record of this write, and a repeat would not have the same key."""
        space, vouching = self.host.space, writes.grants.get(call.key, writes.epoch)
        if not writes.begun:
            epoch = await space.store.epoch()
            if epoch != vouching and writes.epoch and not (same_key or self._writing):
                call.status = "failed"
                pause = self.reply(Paused, write=call, reason="the key store has lost records", lost=True)
                pause.epoch = epoch
                self.halt(pause)
            if not self._writing:
                self._writing = self._announced = True
                self._send(self.reply(Progressed, writing=True))
            # If the epoch still stands after this, the fact is ahead of any that tells of a loss.
            with self.waiting():
                await space.bus.acknowledged()
        return same_key or await space.store.epoch() == vouching

    async def make(self, call: Call, send: Callable[[Call], Awaitable[None]]) -> None:
        """Make a call, and record it. `send` fills in its output, or raises ToolError or DependencyError."""
        dependency = dependency_of(call)
        entry, gate = self.pack.dependency(dependency), self.host.gate(self.command.revision, dependency)
        meters = self.meters.of(dependency)
        meters.healths.add(gate.health)
        meters.queued += 1
        try:
            probe = await gate.enter(entry, self.waiting)
        except DependencyError as error:
            raise self._blame(error, dependency, outage=True) from None
        finally:
            meters.queued -= 1
        failed: bool | None = None
        try:
            call.at, call.status, call.error = now_ms(), "unknown", "it was cut off before its reply"
            await self._confirm(call)
            self.calls.append(call)
            self._open.append(call)
            try:
                failed = True
                with self.observing(call):
                    await self._send_within(entry.timeout_seconds, call, send)
                failed = False
            except asyncio.CancelledError:
                failed = self._timed_out or None
                raise
            except PlanbusError as error:
                failed, call.error = None, self.scrub(str(error))
                raise
            finally:
                call.ms = now_ms() - call.at
                self._open.remove(call)
                if call.kind == "write" or call.status in ("done", "refused"):
                    self.claim.record(call)
                gate.leave(entry, probe=probe, ms=call.ms, failed=failed)
                failed = None
        except DependencyError as error:
            raise self._blame(error, dependency, outage=gate.health.down) from None
        except BaseException:
            if call not in self.calls:
                gate.leave(entry, probe=probe, ms=0, failed=None)
            raise

    @contextmanager
    def observing(self, call: Call) -> Iterator[None]:
        """The span and metrics of a call, whose status the block sets."""
        meters, began = self.meters.of(dependency_of(call)), time.perf_counter()
        with self._tracing.calling(self, call):
            meters.in_flight += 1
            try:
                yield
            except PlanbusError:
                call.status = "failed"
                raise
            finally:
                meters.in_flight -= 1
                meters.count(call, time.perf_counter() - began)

    async def _send_within(self, seconds: float, call: Call, send: Callable[[Call], Awaitable[None]]) -> None:
        try:
            try:
                async with asyncio.timeout(seconds):
                    await send(call)
            except TimeoutError:
                raise DependencyError(f"no reply in {seconds:g} seconds", sent=True) from None
        except ToolError as error:
            call.status, call.error = "refused", self.scrub(str(error))
        except DependencyError as error:
            call.status = "unknown" if error.sent and call.kind == "write" else "failed"
            call.error = self.scrub(str(error))
            raise
        else:
            call.status, call.error = "done", ""

    async def _confirm(self, call: Call) -> None:
        """Before a call: is the command still wanted, and still ours? Just after the claim, a read need not ask."""
        claim, is_write = self.claim, call.kind == "write"
        wanted = not self.ending and not claim.told_to_stop
        if wanted and (is_write or self.loop.time() - self._confirmed_at > 0.1):
            with self.waiting():
                wanted = await claim.confirm(call if is_write else None)
                while wanted and is_write and not self.host.lease.is_fresh:
                    await asyncio.sleep(0.1)
                    wanted = await claim.confirm()
            self._confirmed_at = self.loop.time()
            self.lost = not wanted and claim.owner != self.host.lease.owner
            if wanted and is_write:
                await self.host.space.store.make_durable()
        if not wanted or self.ending:
            self.halt(self.reply(Stopped))

    def _blame(self, error: DependencyError, dependency: str, *, outage: bool) -> DependencyError:
        blamed = DependencyError(
            f"{dependency.replace(':', ' ', 1)}: {error}", sent=error.sent, retry_after=error.retry_after
        )
        blamed.dependency, blamed.outage = dependency, outage
        return blamed
