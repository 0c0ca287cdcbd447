"""Each pack's one draft. It is in the key store, so every gateway replica serves the same."""

from dataclasses import dataclass

from planbus.bus.topics import slug
from planbus.clock import now_ms
from planbus.core import limits
from planbus.core.codec import FORMAT, decode, encode, short_hash
from planbus.store import Store

KEPT_SECONDS = 365 * limits.DAY


@dataclass(frozen=True)
class Draft:
    text: str
    base: str
    """The published text that it started from."""
    actor: str = ""
    at: int = 0
    stored: str | None = None
    """The version in the store. None if nobody has a draft."""

    @property
    def version(self) -> str:
        return short_hash(encode([self.text, self.base]))


class Drafts:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def read(self, pack: str) -> Draft | None:
        row = await self._store.read(f"draft:{slug(pack)}")
        return Draft(row["text"], row["base"], row["actor"], int(row["at"]), row["version"]) if "text" in row else None

    async def replace(self, pack: str, old: Draft, text: str, base: str, actor: str) -> bool:
        """False if someone else has written since `old` was read. A draft with no change is removed."""
        version = Draft(text, base).version
        row = {"text": text, "base": base, "actor": actor, "at": str(now_ms()), "version": version}
        row = {"v": str(FORMAT)} | (row if text != base else {})
        found = await self._store.write(
            f"draft:{slug(pack)}", row, KEPT_SECONDS, when={"version": old.stored}, replace=True
        )
        return found is None or found.get("version") == version  # the store may apply a write twice

    async def places(self, pack: str) -> dict[str, dict[str, list[float]]]:
        """Where nodes were dropped, by task type. It is no part of the pack, so moving one makes no revision."""
        row = await self._store.read(f"canvas:{slug(pack)}")
        return {name[1:]: decode(value) for name, value in row.items() if name[0] == "."}

    async def place(self, pack: str, task_type: str, places: dict[str, tuple[float, float]]) -> None:
        row = {"v": str(FORMAT), f".{task_type}": encode(places).decode()}
        await self._store.write(f"canvas:{slug(pack)}", row, 10 * KEPT_SECONDS)


async def note_trial(store: Store, revision: str, seconds: int) -> None:
    await store.write("trials", {revision: str(now_ms() + seconds * 1000)}, seconds)


async def revisions_on_trial(store: Store) -> list[str]:
    """Those that a test run may still be using. A draft's new agents need workers for that long."""
    row, now = await store.read("trials"), now_ms()
    return [revision for revision, until in row.items() if int(until) > now]
