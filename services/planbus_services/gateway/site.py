"""What all the requests to one gateway share."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TypeVar

from fastapi import HTTPException

from planbus.core.pack import Pack
from planbus.space import Space
from planbus.tokens import Tokens
from planbus.trail.reading import Trail
from planbus.trail.tallies import Tallies
from planbus_services.gateway.changes import Changes
from planbus_services.gateway.passes import Passes
from planbus_services.gateway.rates import Rate
from planbus_services.gateway.settings import GatewaySettings

T = TypeVar("T")

VISITOR_RATE, STRANGER_RATE = 20, 50


class Site:
    def __init__(self, space: Space, trail: Trail, tokens: Tokens, settings: GatewaySettings) -> None:
        self.space, self.trail, self.tokens, self.settings = space, trail, tokens, settings
        self.passes = Passes(space.settings)
        self.changes, self.tallies = Changes(trail), Tallies(trail)
        self.requests = Rate(settings.rate, 10 * settings.rate, "requests")
        self.visitor_requests = Rate(VISITOR_RATE, 10 * VISITOR_RATE, "requests")
        self.stranger_requests = Rate(STRANGER_RATE, 10 * STRANGER_RATE, "requests")
        self.token_lookups = Rate(STRANGER_RATE, 10 * STRANGER_RATE, "unknown tokens")
        self.visitor_messages = Rate(settings.visitor_messages / 60, settings.visitor_messages, "messages")
        self.streams: Counter[str] = Counter()
        self.stopping = asyncio.Event()
        self.closing = AsyncExitStack()
        self.kept: dict[str, Any] = {}
        """What a group of routes keeps between requests."""

    def keep(self, name: str, make: Callable[[], T]) -> T:
        if name not in self.kept:
            self.kept[name] = make()
        made: T = self.kept[name]
        return made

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
