"""Long-term memory: short texts about one user of a pack, in the key store of one space."""

from collections.abc import Collection

import msgspec
from msgspec import Struct

from planbus.bus.topics import slug
from planbus.clock import now_ms
from planbus.core.codec import FORMAT, encode, short_hash
from planbus.core.limits import DAY
from planbus.errors import PlanbusError
from planbus.store import Store

MEMORY_CHARS = 1000
MOST_MEMORIES = 500
_INDEX_SECONDS = 36_500 * DAY


class Memory(Struct):
    id: str
    text: str
    at: int
    until: int
    v: int = FORMAT


_decode = msgspec.json.Decoder(Memory).decode
Many = list[Memory]


def _index(pack: str) -> str:
    return f"memory:{slug(pack)}:users"


class Memories:
    def __init__(self, store: Store, pack: str, user: str) -> None:
        self._store, self._user, self._index = store, user, _index(pack)
        self._key = f"memory:{slug(pack)}:{short_hash(encode(user))}"

    async def _stored(self) -> Many:
        row = await self._store.read(self._key)
        return sorted(map(_decode, row.values()), key=lambda memory: (-memory.at, memory.id))

    async def list(self) -> Many:
        """Newest first."""
        now = now_ms()
        return [memory for memory in await self._stored() if memory.until > now]

    async def add(self, text: str, keep_days: float) -> Memory:
        """The same text is kept once. Past `MOST_MEMORIES`, the oldest goes."""
        text, now = " ".join(text.split()), now_ms()
        if not 0 < len(text) <= MEMORY_CHARS:
            raise PlanbusError(f"a memory has 1 to {MEMORY_CHARS} characters, and this one has {len(text)}")
        memory = Memory(short_hash(encode(text.casefold()))[:12], text, now, now + int(keep_days * DAY * 1000))
        others = [other for other in await self._stored() if other.id != memory.id]
        kept = [memory, *(other for other in others if other.until > now)][:MOST_MEMORIES]
        gone = {other.id for other in others} - {other.id for other in kept}
        self._store.write(self._index, {self._user: str(_last_expiry(kept))}, _INDEX_SECONDS)
        await self._write(dict.fromkeys(gone) | {memory.id: encode(memory).decode()}, kept)
        return memory

    async def erase(self, ids: Collection[str] | None = None) -> int:
        """How many were erased. With no IDs, all are."""
        stored = await self._stored()
        kept = [memory for memory in stored if ids is not None and memory.id not in ids]
        if not kept:
            self._store.write(self._index, {self._user: None}, _INDEX_SECONDS)
        await self._write({memory.id: None for memory in stored if ids is None or memory.id in ids}, kept)
        return len(stored) - len(kept)

    async def _write(self, changes: dict[str, str | None], kept: Many) -> None:
        await self._store.write(self._key, changes, max(_last_expiry(kept) - now_ms(), 60_000) / 1000)


def _last_expiry(memories: Many) -> int:
    return max((memory.until for memory in memories), default=0)


async def users_with_memories(store: Store, pack: str) -> list[str]:
    row, now = await store.read(_index(pack)), now_ms()
    if expired := [user for user, until in row.items() if int(until) <= now]:
        store.write(_index(pack), dict.fromkeys(expired), _INDEX_SECONDS)
    return sorted(row.keys() - expired)
