"""Which tasks make up each person's conversations. The answers are the tasks' own, and are not copied here."""

import secrets

import msgspec
from fastapi import HTTPException
from msgspec import Struct

from planbus.bus.topics import slug
from planbus.core.codec import encode
from planbus.core.limits import DAY, clip
from planbus.store import Store
from planbus.tokens import hash_of

MOST_CONVERSATIONS, MOST_TURNS = 100, 500


class Said(Struct, array_like=True):
    conversation: str
    task_id: str
    message: str
    at: int


_decode = msgspec.json.Decoder(Said).decode


class Conversations:
    """Of one owner, with one pack. The owner is part of every key, so no ID reaches another's."""

    def __init__(self, store: Store, pack: str, owner: str, keep_days: float) -> None:
        self._store, self._seconds = store, keep_days * DAY
        self._index = f"chat:{slug(pack)}:{hash_of(owner)[:32]}"

    @staticmethod
    def new_id() -> str:
        return secrets.token_hex(8)

    async def latest(self, now: int) -> list[Said]:
        """For each conversation, its first message and the time of its last."""
        found = map(_decode, (await self._store.read(self._index)).values())
        return sorted((said for said in found if said.at > now - self._seconds * 1000), key=lambda said: -said.at)

    async def turns(self, conversation: str) -> list[Said]:
        if row := await self._store.read(f"{self._index}:{conversation}"):
            return sorted(map(_decode, row.values()), key=lambda said: said.at)
        raise HTTPException(404, "you have no such conversation; it may have expired, so start a new one")

    async def turn(self, conversation: str, task_id: str) -> Said:
        for said in await self.turns(conversation):
            if said.task_id == task_id:
                return said
        raise HTTPException(404, "this conversation has no such turn")

    async def add(self, said: Said, first: Said) -> None:
        name, heading = said.conversation, Said(said.conversation, first.task_id, clip(first.message, 80), said.at)
        self._store.write(f"{self._index}:{name}", {said.task_id: encode(said).decode()}, self._seconds)
        self._store.write(self._index, {name: encode(heading).decode()}, self._seconds)
        for oldest in (await self.latest(0))[MOST_CONVERSATIONS:]:
            await self.forget(oldest.conversation)

    async def forget(self, conversation: str) -> None:
        self._store.write(f"{self._index}:{conversation}", {}, 0, replace=True)
        await self._store.write(self._index, {conversation: None}, self._seconds)
