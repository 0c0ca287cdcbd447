"""Submits tasks, and waits for them."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

from planbus.bus import Headers
from planbus.core import limits
from planbus.core.codec import Unreadable, encode
from planbus.dead_letters import SUBMISSION, decode_letter
from planbus.errors import PlanbusError
from planbus.space import Space
from planbus.submissions import RefusedTaskError, out_of_event, read_submission
from planbus.telemetry.context import record_headers, traceparent
from planbus.trail.reading import CHUNK, Listed, Trail

POLL_SECONDS = 0.03
SEND_BYTES = 8 * limits.MIB


@dataclass
class Submitted:
    """The tasks of one submission, each by its place in the input."""

    task_ids: dict[str, str] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    taken_in: bool = False
    """Whether intake has been through them all, so that `refused` is complete."""


class Client:
    def __init__(self, space: Space) -> None:
        self.space = space

    async def submit(self, tasks: Sequence[tuple[str, Any]], patience: float | None = None) -> Submitted:
        """Publish tasks, and wait up to `patience` seconds to hear which of them intake refuses."""
        submitted, records = Submitted(), []
        for place, value in tasks:
            task_id = None
            try:
                if isinstance(value, ValueError):
                    raise RefusedTaskError(str(value))
                task_id = read_submission(out_of_event(value)).task_id
            except RefusedTaskError as error:
                submitted.refused[place], task_id = str(error), error.task_id
            # One that is refused but has an ID is sent all the same, so that it gets its failed outcome.
            with suppress(RecursionError):
                if task_id and len(body := encode(value)) < limits.FACT_BYTES:
                    submitted.task_ids[place] = task_id
                    records.append((place, task_id, body, ()))
        await self.publish(records, submitted, patience)
        return submitted

    async def publish(
        self, records: Sequence[tuple[str, str, bytes, Headers]], submitted: Submitted, patience: float | None
    ) -> None:
        bus, topics = self.space.bus, self.space.topics
        mark, letters_before, unsent = secrets.token_hex(8), await bus.ends(topics.dead_letters), 0
        for index, (_, task_id, body, headers) in enumerate(records):
            await self.send(task_id, body, [*headers, (SUBMISSION, f"{mark} {index}".encode())])
            if (unsent := unsent + len(body)) > SEND_BYTES:
                await bus.acknowledged()
                unsent = 0
        await bus.acknowledged()
        submitted.taken_in = await self.caught_up("intake", patience=patience)
        async for letters in bus.read(topics.dead_letters, letters_before):
            for record in letters:
                with suppress(*Unreadable, IndexError):  # any worker may write to that topic
                    letter = decode_letter(record.value or b"")
                    whose, _, index_text = letter.headers.get(SUBMISSION, "").partition(" ")
                    if whose == mark:
                        submitted.refused[records[int(index_text)][0]] = letter.reason

    async def send(self, task_id: str, body: bytes, headers: Headers = ()) -> None:
        """Queue one task. It is safe once the bus has acknowledged it."""
        bus, topic, key = self.space.bus, self.space.topics.tasks, task_id.encode()
        lanes = await bus.partitions(topic)
        if not lanes:
            raise PlanbusError(f"the topic {topic} does not exist; run `planbus apply PACK` first")
        bus.send(topic, crc32(key) % lanes, key, body, [*headers, *record_headers(traceparent.get())])

    async def caught_up(self, *services: str, patience: float | None = None) -> bool:
        """Wait until each service in turn has committed all that is on its topic now."""
        bus, topics = self.space.bus, self.space.topics
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                for service in services:
                    topic, group = topics.source(service), topics.group(service)
                    starts, ends = await bus.starts(topic), await bus.ends(topic)
                    while True:
                        committed = await bus.committed(topic, group)
                        if all(max(committed.get(p, 0), starts.get(p, 0)) >= end for p, end in ends.items()):
                            break
                        await asyncio.sleep(POLL_SECONDS)
                return True
        return False

    async def wait(
        self, trail: Trail, task_ids: Sequence[str], progress: Callable[[int], None] = lambda done: None
    ) -> list[Listed]:
        """Until each task has ended, or can go no further without a person."""
        await self.caught_up("orchestrator", "audit")
        pending = list(dict.fromkeys(task_ids))
        resting: dict[str, Listed] = {}
        while pending:
            asked, pending = pending[:CHUNK], pending[CHUNK:]
            resting |= {name: listed for name, listed in trail.find(asked).items() if listed.at_rest}
            progress(len(resting))
            if busy := [name for name in asked if name not in resting]:
                pending += busy
                await asyncio.sleep(POLL_SECONDS * (1 + len(busy) / 50))
        return [resting[name] for name in dict.fromkeys(task_ids)]
