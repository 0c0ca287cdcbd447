"""What all the requests to one gateway share."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from fastapi import HTTPException

from planbus.core.pack import Pack
from planbus.space import Space
from planbus.tokens import Tokens
from planbus.trail.reading import Trail
from planbus_services.gateway.changes import Changes
from planbus_services.gateway.passes import Passes
from planbus_services.gateway.rates import Rate
from planbus_services.gateway.settings import GatewaySettings

VISITOR_RATE = 20


class Site:
    def __init__(self, space: Space, trail: Trail, tokens: Tokens, settings: GatewaySettings) -> None:
        self.space, self.trail, self.tokens, self.settings = space, trail, tokens, settings
        self.passes = Passes(space.settings)
        self.changes = Changes(trail)
        self.requests = Rate(settings.rate, 10 * settings.rate, "requests")
        self.visitor_requests = Rate(VISITOR_RATE, 10 * VISITOR_RATE, "requests")
        self.visitor_messages = Rate(settings.visitor_messages / 60, settings.visitor_messages, "messages")
        self.streams: Counter[str] = Counter()
        self.stopping = asyncio.Event()
        self.closing = AsyncExitStack()
        self.kept: dict[str, Any] = {}
        """What a group of routes keeps between requests."""

    def folders(self) -> dict[str, Path]:
        return self.settings.folders

    def packs(self) -> dict[str, Pack]:
        catalog = self.space.catalog
        return {name: pack for name, revision in catalog.current.items() if (pack := catalog.revisions.get(revision))}

    def pack(self, name: str) -> Pack:
        packs = self.packs()
        if name not in packs:
            raise HTTPException(404, f"there is no pack {name!r}; the packs are: {', '.join(packs) or 'none'}")
        return packs[name]
