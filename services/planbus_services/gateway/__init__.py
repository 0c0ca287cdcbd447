"""The gateway: the HTTP API and the console. It reads SQL, and publishes tasks and people's actions."""

import asyncio
import socket
import sys

from planbus.outages import persist
from planbus.service import Service, beside
from planbus.space import Space
from planbus.tokens import Tokens
from planbus.trail.database import OUTAGES, make_engine, migrate
from planbus.trail.reading import Trail
from planbus_services.gateway.settings import GatewaySettings, address_of


class Gateway(Service):
    name = "gateway"

    def __init__(self, space: Space, settings: GatewaySettings | None = None, listener: socket.socket | None = None):
        super().__init__(space)
        self._settings = settings or GatewaySettings.from_environment()
        self._is_alone = listener is None and self._settings.fd is None
        """Whether no command that hosts it will print a link."""
        self._listener = listener or self._settings.listen()
        self.url = self._settings.url or address_of(self._listener)

    async def run(self) -> None:
        # The supervisor imports this package for its settings, and has no use for the web stack.
        from planbus_services.gateway.app import create_app
        from planbus_services.gateway.server import serve
        from planbus_services.gateway.site import Site

        space, engine = self.space, make_engine(self.space.settings.database_url)
        try:
            await persist("the database", OUTAGES, lambda: asyncio.to_thread(migrate, engine))
            tokens = await Tokens.open(space)
            self.site = site = Site(space, Trail(engine, space.settings.space), tokens, self._settings)
            self.app = create_app(site)
            if self._is_alone and not tokens.known:
                link = site.passes.link(self.url, (await tokens.owner())[0])
                print(f"Sign in, once and within the hour: {link}", file=sys.stderr, flush=True)
            chores = space.catalog.follow(), tokens.follow(), site.changes.run(), site.tallies.count_ahead()
            async with site.closing, beside(*chores):
                await serve(self.app, self._listener, self, site.stopping)
        finally:
            self._listener.close()
            engine.dispose()
