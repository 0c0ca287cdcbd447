"""True backlog: the records that no replica has taken.

Kafka's lag counts from the committed offset, which one slow command holds back while thousands finish after it.
So a worker with commands in hand also says how far it has fetched, in a note that lapses if it dies.
"""

import asyncio
from contextlib import aclosing
from typing import NamedTuple

from planbus.bus import Offsets
from planbus.bus.topics import ROLES, agent_service
from planbus.clock import now_ms
from planbus.space import Space
from planbus.store import Store

NOTE_SECONDS = 10
PAST_THE_END = 2**62


class Backlog(NamedTuple):
    service: str
    waiting: int
    age_seconds: float


def note_taken(store: Store, service: str, taken: Offsets) -> None:
    until = now_ms() + NOTE_SECONDS * 1000
    store.write(f"taken:{service}", {str(p): f"{offset} {until}" for p, offset in taken.items()}, NOTE_SECONDS)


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
