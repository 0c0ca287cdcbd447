"""The bases that one process has open."""

from collections import defaultdict, deque
from pathlib import Path
from typing import Self
from urllib.parse import quote

from planbus.core.pack import Pack
from planbus.errors import PlanbusError
from planbus.knowledge.base import Base
from planbus.knowledge.encoders import Encoders
from planbus.knowledge.objects import open_objects
from planbus.settings import Settings

VARIANTS = 3
"""How many settings of one base stay in memory: a canary has two at once, and a draft adds one."""


class Library:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._open: dict[tuple[str, str], deque[Base]] = defaultdict(lambda: deque(maxlen=VARIANTS))
        self._encoders: list[Encoders] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        for encoders in self._encoders:
            await encoders.close()

    def base(self, pack: Pack, folder: Path | None, name: str) -> Base:
        """Revisions that agree on a base share its index."""
        if name not in pack.knowledge:
            known = ", ".join(pack.knowledge) or "none; add one under `knowledge`"
            raise PlanbusError(f"the pack {pack.name} has no knowledge base {name!r}; it has {known}")
        variants = self._open[pack.name, name]
        for base in variants:
            own = base.encoders.pack
            is_same = own is pack or (base.settings == pack.knowledge[name] and own.models == pack.models)
            if is_same and base.folder == folder:
                return base
        prefix = "/".join(quote(part, safe="").replace(".", "%2E") for part in (self._settings.space, pack.name, name))
        self._encoders.append(Encoders(pack))
        objects = open_objects(self._settings.knowledge_location, prefix)
        variants.append(Base(name, self._encoders[-1], objects, folder))
        return variants[-1]
