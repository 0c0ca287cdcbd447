"""Reads history and revisions from the topics, outside any consumer group."""

from collections.abc import AsyncIterator

from planbus.core.codec import short_hash
from planbus.errors import PlanbusError
from planbus.space import Space


async def published_history(space: Space) -> AsyncIterator[list[bytes]]:
    """In batches, up to the end as it stands."""
    if not await space.bus.partitions(space.topics.history):
        raise PlanbusError(f"the topic {space.topics.history} does not exist; is PLANBUS_SPACE right?")
    async for records in space.bus.read(space.topics.history):
        yield [record.value or b"" for record in records]


async def published_revisions(space: Space) -> dict[str, bytes]:
    """Byte for byte, since a revision's name is the hash of its bytes. Read them after the history that names them."""
    found = {}
    async for records in space.bus.read(space.topics.packs):
        for record in records:
            name = short_hash(body := record.value or b"")
            if record.key == f"revision:{name}".encode():
                found[name] = body
    return found
