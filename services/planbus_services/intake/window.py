"""The task IDs of the last seven days."""

import asyncio
import logging
from collections.abc import Sequence

from planbus.bus import header
from planbus.clock import now_ms
from planbus.core.codec import Unreadable
from planbus.core.facts import Accepted, Refused, decode_fact
from planbus.core.limits import REPEAT_WINDOW_SECONDS, RETENTION_SECONDS
from planbus.proofs import PROOF, Proofs
from planbus.space import Space

log = logging.getLogger("planbus")

REFUSED = "refused"
_OPENINGS = (b'{"type":"Accepted"', b'{"type":"Refused"')


def _claim_of(fact: Accepted | Refused) -> str:
    return f"{fact.uid} {fact.content_hash if isinstance(fact, Accepted) else REFUSED}"


class Window:
    """A claim names the record that made it, so intake's own redelivery goes on, and anyone else's repeat stops."""

    def __init__(self, space: Space, proofs: Proofs) -> None:
        self._space, self._store, self._proofs = space, space.store, proofs
        self._epoch = ""

    async def claim(self, facts: Sequence[Accepted | Refused]) -> list[tuple[bool, str | None]]:
        """For each fact: whether to publish it and, if its ID is another task's, why it is refused."""
        while True:
            if not self._epoch:
                await self._refill()
            # One batch is atomic, so these claims were made in the epoch that comes back with them.
            asked = [self._try(fact, None) for fact in facts]
            epoch = await self._store.epoch()
            if epoch == self._epoch:
                return [await self._judge(fact, await holder, epoch) for fact, holder in zip(facts, asked, strict=True)]
            self._epoch = ""

    def _try(self, fact: Accepted | Refused, holder: str | None) -> asyncio.Future[dict[str, str] | None]:
        return self._store.write(
            f"task:{fact.task_id}", {"": _claim_of(fact)}, REPEAT_WINDOW_SECONDS, when={"": holder}
        )

    async def _judge(self, fact: Accepted | Refused, row: dict[str, str] | None, epoch: str) -> tuple[bool, str | None]:
        fact.epoch = epoch
        while row is not None:
            uid, _, content = row.get("", "").partition(" ")
            same_record = uid.partition("-")[2] == fact.uid.partition("-")[2]
            if same_record and (content == REFUSED) == isinstance(fact, Refused):
                fact.uid = uid
                break
            if isinstance(fact, Refused):
                return False, None
            if content not in (REFUSED, ""):
                return False, None if content == fact.content_hash else "this task ID is in use, with different content"
            if same_record:
                return False, "it was refused when it first arrived"
            row = await self._try(fact, row.get(""))  # a task that never ran does not keep its ID from one that can
        return True, None

    async def _refill(self) -> None:
        """After the key store has lost data, the facts topic still knows every ID."""
        store, space = self._store, self._space
        epoch = await store.epoch()
        if (await store.read("window")).get("filled") != epoch:
            count, now = 0, now_ms()
            async for records in space.bus.read(space.topics.facts):
                for record in records:
                    body = record.value or b""
                    try:
                        fact = decode_fact(body) if body.startswith(_OPENINGS) else None
                    except Unreadable:
                        continue
                    if isinstance(fact, Accepted | Refused) and self._proofs.proves_fact(
                        fact, body, header(record, PROOF)
                    ):
                        left = REPEAT_WINDOW_SECONDS - (now - fact.at) / 1000
                        if left > 0:
                            store.write(f"task:{fact.task_id}", {"": _claim_of(fact)}, left)
                            count += 1
                await store.read("window")
            await store.write("window", {"filled": epoch}, 100 * RETENTION_SECONDS)
            if count:
                log.warning("the key store lost data; took %d task IDs from the facts topic again", count)
        self._epoch = epoch
