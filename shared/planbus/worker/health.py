"""A dependency's recent calls, shared across replicas. Past its threshold, it gets probes and nothing else."""

import time
from collections import deque

from planbus.bus.topics import slug
from planbus.core.codec import decode, encode, fingerprint
from planbus.core.pack import Pack
from planbus.store import Store

RECENT_CALLS = 20
FEWEST_CALLS = 5
BAD_SHARE = 0.5
MEMORY_SECONDS = 300
PROBE_PAUSE_SECONDS = 2

Sample = tuple[float, bool, int]
"""When a call ended, whether it failed or was slow, and its milliseconds."""


def name_of(pack: Pack, dependency: str) -> str:
    """Revisions share a name only where they reach the same place, so a broken canary cannot stall the rest."""
    place = pack.dependency(dependency).model_dump(include={"model", "base_url", "api_key_env", "http", "call", "mcp"})
    kind, _, key = dependency.partition(":")
    return f"{slug(pack.name)}:{kind}:{slug(key)}:{fingerprint(place)[:8]}"


def recent(row: dict[str, str], own: list[Sample] | None = None) -> list[Sample]:
    since = max(time.time() - MEMORY_SECONDS, float(row.get("healed", 0)))
    shared = [tuple(sample) for name, value in row.items() if name != "healed" for sample in decode(value)]
    return sorted(sample for sample in [*shared, *(own or ())] if sample[0] > since)[-RECENT_CALLS:]


def is_down(samples: list[Sample]) -> bool:
    return len(samples) >= FEWEST_CALLS and sum(bad for _, bad, _ in samples) >= BAD_SHARE * len(samples)


class Health:
    """Calls note their samples in memory, and `share` swaps them with the other replicas, off the calls' path."""

    def __init__(self, name: str, store: Store, owner: str) -> None:
        self._key, self._probe = f"health:{name}", f"probe:{name}"
        self._store, self._owner = store, owner
        self._own: deque[Sample] = deque(maxlen=RECENT_CALLS)
        self._others: dict[str, str] = {}
        self._changed = False
        self.shared_at = 0.0
        self.wanted = False
        self.down = False

    @property
    def needs_sharing(self) -> bool:
        return self.wanted or self._changed

    @property
    def is_up(self) -> bool:
        """As of now. `down` stays as the last call left it."""
        return not is_down(recent(self._others, list(self._own)))

    def note(self, *, bad: bool, ms: int, probe: bool) -> None:
        now = time.time()
        self._own.append((now, bad, ms))
        self._changed = True
        if probe:
            self._store.write(self._probe, {"by": self._owner}, PROBE_PAUSE_SECONDS)
            if not bad:
                self._others["healed"] = repr(now)
                self._store.write(self._key, {"healed": repr(now)}, MEMORY_SECONDS)
        if bad or probe:
            self.down = is_down(recent(self._others, list(self._own)))

    async def share(self) -> None:
        if self._changed:
            self._store.write(self._key, {self._owner: encode(list(self._own)).decode()}, MEMORY_SECONDS)
        self._changed = self.wanted = False
        row = await self._store.read(self._key)
        row.pop(self._owner, None)
        if gone := [name for name, value in row.items() if name != "healed" and not recent({name: value})]:
            self._store.write(self._key, dict.fromkeys(gone), MEMORY_SECONDS)
        if float(self._others.get("healed", 0)) > float(row.get("healed", 0)):
            row["healed"] = self._others["healed"]
        self._others, self.shared_at = row, time.monotonic()
        self.down = is_down(recent(row, list(self._own)))

    async def may_probe(self, timeout: float) -> bool:
        """One call at a time, over all replicas, finds out whether it is back."""
        return await self._store.write(self._probe, {"by": self._owner}, timeout + 1, when={"by": None}) is None
