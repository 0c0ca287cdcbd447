"""What people do to a task. Each action becomes a signed fact, and the machine's answer comes back through history."""

import asyncio
import re
import secrets
from collections.abc import Callable
from typing import Any

from planbus.client import POLL_SECONDS, Client, Submitted
from planbus.clock import now_ms
from planbus.core import limits
from planbus.core.codec import FORMAT, decode, encode
from planbus.core.facts import Action, Kept, Seed
from planbus.core.history import Entry
from planbus.core.machine.results import findings
from planbus.core.states import ENDED, FAILED, TERMINATED
from planbus.core.task import Task, Ticket
from planbus.errors import PlanbusError
from planbus.space import Space
from planbus.submissions import RETRY
from planbus.trail.reading import Trail

ANSWER_SECONDS = 30


class RefusedError(PlanbusError):
    """The task, as it now stands, does not allow this."""


class UnansweredError(PlanbusError):
    pass


class Desk:
    def __init__(self, space: Space, trail: Trail, actor: str, *, has_workers: bool = True) -> None:
        self._space, self._trail, self._actor, self._has_workers = space, trail, actor, has_workers
        self._client = Client(space)

    async def task(self, task_id: str) -> Task:
        await self._client.caught_up("orchestrator", "audit", patience=3)
        return self._trail.task(self._trail.get(task_id).uid)

    async def act(self, task: Task, kind: type[Action], **fields: Any) -> None:
        """An action that the machine refuses is an error."""
        space = self._space
        if task.state in ENDED:
            raise RefusedError(f"task {task.task_id!r} has ended as {task.state}")
        action_id = secrets.token_hex(8)
        fact = kind(
            v=FORMAT, task_id=task.task_id, uid=task.uid, at=now_ms(), epoch=await space.store.epoch(),
            action_id=action_id, actor=self._actor, **fields,
        )  # fmt: skip
        if len(body := encode(fact)) > limits.PLAN_BYTES or limits.too_deep(decode(body), body):
            raise PlanbusError(f"this is larger than {limits.PLAN_BYTES} bytes, or nests too deep")
        space.tell(fact, await space.proofs())
        await space.bus.acknowledged()
        entry = await self._watch(task.uid, task.seq, lambda entry: action_id.encode() in bytes(entry.fact))
        if action_id.encode() not in bytes(entry.fact):
            raise RefusedError(f"task {task.task_id!r} ended as {entry.state} first")
        await self._see_through(entry)

    async def _see_through(self, decided: Entry) -> None:
        """Wait for what an action has set off: the end of a cancel, or the validator's word on an edit."""
        trail, uid, start = self._trail, decided.uid, decided.seq + 1
        if decided.refusal:
            raise RefusedError(f"refused: {(await asyncio.to_thread(trail.mask, uid)).text(decided.refusal)}")
        task = await asyncio.to_thread(trail.task, uid)
        if task.ending and task.state not in ENDED:
            await self._watch(uid, start, lambda entry: False)
        elif task.edited and self._has_workers:
            await self._watch(uid, start, lambda entry: not trail.task(uid, task).edited)
        for later in await asyncio.to_thread(trail.entries, uid, start):
            if later.refusal and b'"action_id"' not in bytes(later.fact):
                raise RefusedError((await asyncio.to_thread(trail.mask, uid)).text(later.refusal))

    async def _watch(self, uid: str, start: int, wanted: Callable[[Entry], bool]) -> Entry:
        """The first record from `start` on that is wanted, or that ends the task."""

        def look() -> Entry | None:
            nonlocal start
            for entry in self._trail.entries(uid, start):
                if wanted(entry) or entry.state in ENDED:
                    return entry
                start = entry.seq + 1
            return None

        for _ in range(int(ANSWER_SECONDS / POLL_SECONDS)):
            if found := await asyncio.to_thread(look):
                return found
            await asyncio.sleep(POLL_SECONDS)
        raise UnansweredError("it is on the bus and will be decided, but no answer has come yet; see `planbus status`")

    async def retry(self, task: Task, new_id: str | None) -> str:
        """Start a linked task that keeps this one's finished results and write keys."""
        if task.state not in (FAILED, TERMINATED):
            raise RefusedError(f"task {task.task_id!r} is {task.state}; only a failed or terminated one can be retried")
        if not task.revisions:
            raise RefusedError(f"task {task.task_id!r} was refused and never ran; see `planbus dead-letters`")
        # Two retries of one task would each believe that the other's writes had not been made.
        link = f"retry:{task.uid}"
        new_id = new_id or _next_id(task.task_id)
        taken = await self._space.store.write(link, {"as": new_id}, limits.RETENTION_SECONDS, when={"as": None})
        earlier = taken["as"] if taken else new_id
        if found := self._trail.find([earlier]).get(earlier):
            if self._trail.task(found.uid).retry_of == task.task_id:
                raise RefusedError(f"task {task.task_id!r} has been retried as {earlier!r}; retry that one")
            self._space.store.write(link, {"as": None}, 1)
            raise RefusedError(f"the ID {earlier!r} is in use; choose another")
        body = encode([self._submission(task, earlier), _seed(task, self._actor)])
        if len(body) > limits.FACT_BYTES:
            raise PlanbusError(f"its finished work is larger than {limits.FACT_BYTES} bytes; submit it as a new task")
        submitted, signature = Submitted(), (await self._space.proofs()).for_retry(body)
        await self._client.publish([("retry", earlier, body, [(RETRY, signature)])], submitted, ANSWER_SECONDS)
        if submitted.refused:
            raise RefusedError(f"refused: {submitted.refused['retry']}")
        await self._client.caught_up("orchestrator", "audit", patience=ANSWER_SECONDS)
        return earlier

    def _submission(self, task: Task, task_id: str) -> dict[str, Any]:
        pack = self._trail.revisions[task.revisions[0]].name if task.task_type else None
        return {
            "task_id": task_id,
            "task_type": task.task_type,
            "goal": task.goal,
            "context": task.context,
            "pack": pack,
        }


def _next_id(task_id: str) -> str:
    match = re.fullmatch(r"(.*)-retry-(\d+)", task_id, re.DOTALL)
    stem, number = (match[1], int(match[2]) + 1) if match else (task_id, 1)
    return f"{stem[: limits.TASK_ID_CHARS - 15]}-retry-{number}"


def _seed(task: Task, actor: str) -> Seed:
    kept = task.kept | {node.id: Kept(node.subtask, result, node.item) for node, result in findings(task)}
    for writes in task.writes.values():
        writes.grants.clear()  # an approval belongs to the task that it was given in
    return Seed(
        task.task_id,
        task.write_scope or task.uid,
        task.plan,
        kept,
        task.writes,
        task.rejected,
        actor,
        task.as_of or task.accepted_at,
    )


def pick_ticket(task: Task, ticket_id: str | None, subtask_id: str | None) -> Ticket:
    """The one ticket that is meant. With several open, a person must say which."""
    if task.state in ENDED:
        raise RefusedError(f"task {task.task_id!r} has ended as {task.state}")
    tickets = [
        t for t in task.tickets.values() if ticket_id in (None, t.ticket_id) and subtask_id in (None, t.subtask_id)
    ]
    if len(tickets) == 1:
        return tickets[0]
    # Without their reasons, which may quote a sensitive field.
    listing = "".join(f"\n  {t.ticket_id}: {t.kind} {t.subtask_id}".rstrip() for t in task.tickets.values())
    if not listing:
        raise RefusedError(f"task {task.task_id!r} waits for no person; `planbus why` says what it waits for")
    if not tickets and ticket_id:
        raise RefusedError(f"ticket {ticket_id} is not open: it was answered, or the plan has changed. Open:{listing}")
    raise RefusedError(f"choose one of the open tickets with --ticket or --subtask; `planbus why` has more:{listing}")
