"""A chat answer while it is written: one expiring row in the key store, outside the fold.

The row holds the text so far. The task's result is the authority, so losing the row loses nothing.
"""

import asyncio
import secrets
from collections.abc import Callable

from planbus.bus.topics import slug
from planbus.core.codec import encode, short_hash
from planbus.store import Store

KEEP_SECONDS = 300
FLUSH_SECONDS = 0.04


def _key(pack: str, task_id: str) -> str:
    return f"stream:{slug(pack)}:{short_hash(encode(task_id))}"


async def read_stream(store: Store, pack: str, task_id: str) -> str:
    return (await store.read(_key(pack, task_id))).get("text", "")


class TokenStream:
    """`shown` turns what the model has written so far into what a visitor may see of it."""

    def __init__(self, store: Store, pack: str, task_id: str, shown: Callable[[str], str]) -> None:
        self._store, self._key, self._shown = store, _key(pack, task_id), shown
        self._writer = secrets.token_hex(8)
        self._parts: list[str] = []
        self._timer: asyncio.TimerHandle | None = None

    def restart(self) -> None:
        """Each model call starts the text again, and shuts out an earlier attempt that is still writing."""
        self._parts = []
        self._store.write(self._key, {"writer": self._writer, "text": ""}, KEEP_SECONDS, replace=True)

    def add(self, text: str) -> None:
        self._parts.append(text)
        self._timer = self._timer or asyncio.get_running_loop().call_later(FLUSH_SECONDS, self._flush)

    def _flush(self) -> None:
        self._timer = None
        text = self._shown("".join(self._parts))
        self._store.write(self._key, {"text": text}, KEEP_SECONDS, when={"writer": self._writer})

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._flush()
