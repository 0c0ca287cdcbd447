"""True backlog: the records that no replica has taken.

Kafka's lag counts from the committed offset, which one slow command holds back while thousands finish after it.
So a worker with commands in hand also says how far it has fetched, in a note that lapses if it dies.
"""

import asyncio
import math
import time
from contextlib import aclosing
from typing import NamedTuple

from planbus.bus import Offsets
from planbus.bus.topics import ROLES, agent_service
from planbus.clock import now_ms
from planbus.space import Space
from planbus.store import Store
from planbus.telemetry import metrics

NOTE_SECONDS = 10
SETTLE_SECONDS = 1
FRESH_SECONDS = 60
PAST_THE_END = 2**62


class Backlog(NamedTuple):
    service: str
    waiting: int
    age_seconds: float


def note_taken(store: Store, service: str, taken: Offsets) -> None:
    until = now_ms() + NOTE_SECONDS * 1000
    store.write(f"taken:{service}", {str(p): f"{offset} {until}" for p, offset in taken.items()}, NOTE_SECONDS)


class Survey:
    """With many agents, measuring can outlast a scrape. It then goes on, and a later scrape gets its figures."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._measuring: asyncio.Task[None] | None = None
        self._latest: tuple[float, int, list[Backlog]] = -math.inf, 0, []

    async def refresh(self) -> None:
        if self._measuring is None or self._measuring.done():
            self._measuring = asyncio.create_task(self._measure())
        await asyncio.shield(self._measuring)

    async def _measure(self) -> None:
        space, began = self._space, time.monotonic()
        refused = sum((await space.bus.ends(space.topics.dead_letters)).values())
        self._latest = began, refused, await measure(space, SETTLE_SECONDS)

    def report(self) -> None:
        """No figure is better than an old one, which a scaler would act on."""
        name, (began, refused, backlogs) = self._space.settings.space, self._latest
        if time.monotonic() - began < FRESH_SECONDS:
            metrics.DEAD_LETTERS.labels(name).set(refused)
            for found in backlogs:
                metrics.BACKLOG.labels(name, found.service).set(found.waiting)
                metrics.BACKLOG_SECONDS.labels(name, found.service).set(found.age_seconds)

    def close(self) -> None:
        if self._measuring:
            self._measuring.cancel()


async def measure(space: Space, settle: float = 0) -> list[Backlog]:
    """For every service. Commits and notes trail a little, so it can count what is left after `settle` seconds."""
    await space.catalog.catch_up()
    # Open tasks may still need the agents of any earlier revision.
    agents = {agent_service(pack.name, name) for pack in space.catalog.revisions.values() for name in pack.workers}
    services = ("intake", "orchestrator", "audit", *ROLES, *sorted(agents))
    ends = {service: await space.bus.ends(space.topics.source(service)) for service in services}
    await asyncio.sleep(settle)
    return [await _backlog(space, service, ends[service]) for service in services]


async def _backlog(space: Space, service: str, ends: Offsets) -> Backlog:
    bus, topic = space.bus, space.topics.source(service)
    taken = await bus.committed(topic, space.topics.group(service)) if any(ends.values()) else {}
    if all(taken.get(partition, 0) >= end for partition, end in ends.items()):
        return Backlog(service, 0, 0)
    for name, note in (await space.store.read(f"taken:{service}")).items():
        offset, until = map(int, note.split())
        if until > now_ms():
            taken[int(name)] = max(taken.get(int(name), 0), offset)
    # What lies between two offsets may be no record at all: retention, or the mark of an upstream's transaction.
    firsts = await _first_records(space, topic, {p: taken.get(p, 0) for p in ends}, ends)
    if not space.settings.kafka:  # the embedded bus numbers all its topics' records together
        return Backlog(service, await _count(space, topic, firsts), _age(firsts))
    return Backlog(service, sum(ends[partition] - offset for partition, (offset, _) in firsts.items()), _age(firsts))


async def _first_records(space: Space, topic: str, start: Offsets, ends: Offsets) -> dict[int, tuple[int, int]]:
    """The offset and time of each partition's first record from `start`, if there is one before its end."""
    firsts, behind = {}, {partition for partition, end in ends.items() if start[partition] < end}
    while behind:
        places = {partition: start[partition] if partition in behind else PAST_THE_END for partition in ends}
        async with aclosing(space.bus.read(topic, places)) as batches:  # type: ignore[type-var]
            async for first, *_ in batches:
                if first.partition not in behind:
                    break  # and go on with the others alone, or this would read the whole backlog
                behind.remove(first.partition)
                if first.offset < ends[first.partition]:
                    firsts[first.partition] = first.offset, first.timestamp
            else:
                break
    return firsts


async def _count(space: Space, topic: str, firsts: dict[int, tuple[int, int]]) -> int:
    return sum([len(records) async for records in space.bus.read(topic, {0: firsts[0][0]})]) if firsts else 0


def _age(firsts: dict[int, tuple[int, int]]) -> float:
    return max([0, *(now_ms() - at for _, at in firsts.values())]) / 1000
