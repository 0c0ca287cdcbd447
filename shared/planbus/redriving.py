"""Reads the dead letters, and submits refused tasks again."""

from collections.abc import AsyncIterator, Collection
from contextlib import suppress

from planbus.bus import Record, header
from planbus.client import Client, Submitted
from planbus.core.codec import Unreadable
from planbus.dead_letters import DeadLetter, decode_letter
from planbus.errors import PlanbusError
from planbus.proofs import PROOF
from planbus.space import Space


async def _read(space: Space) -> AsyncIterator[tuple[DeadLetter, Record]]:
    async for records in space.bus.read(space.topics.dead_letters):
        for record in records:
            with suppress(*Unreadable):
                yield decode_letter(record.value or b""), record


async def letters(space: Space) -> list[DeadLetter]:
    """One for each refused record, though a crash can write one twice."""
    return list({letter.id: letter async for letter, _ in _read(space)}.values())


async def redrive(space: Space, ids: Collection[str] = ()) -> tuple[list[DeadLetter], Submitted]:
    """Submit the letters or tasks with these IDs, or all. Any worker can write a letter, so only intake's count."""
    proofs = await space.proofs()
    tasks = [
        letter
        async for letter, record in _read(space)
        if not letter.truncated and proofs.proves_letter(record.value or b"", header(record, PROOF))
    ]
    if missing := set(ids) - {name for letter in tasks for name in (letter.id, letter.task_id)}:
        raise PlanbusError(f"no whole task among the dead letters has the ID {', '.join(sorted(missing))}")
    wanted = (x for x in tasks if (x.id in ids or x.task_id in ids if ids else x.task_id))
    chosen, submitted = list({letter.value: letter for letter in wanted}.values()), Submitted()
    await Client(space).publish([(x.id, x.task_id or x.id, x.value, x.record_headers) for x in chosen], submitted, 10)
    return chosen, submitted
