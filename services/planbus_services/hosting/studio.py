"""`planbus console`: the embedded engine for any number of packs, with a gateway."""

import asyncio
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NoReturn

from planbus.pack.loading import PackFolder
from planbus.service import beside
from planbus.settings import Settings
from planbus.worker.host import Host
from planbus_services.gateway import Gateway
from planbus_services.gateway.settings import GatewaySettings
from planbus_services.hosting.embedded import engine, running
from planbus_services.hosting.published import folder_for
from planbus_services.hosting.services import agent_workers

LOOK_SECONDS = 0.1


@asynccontextmanager
async def studio(
    settings: Settings, sources: Sequence[PackFolder], options: GatewaySettings, listener: socket.socket
) -> AsyncIterator[Gateway]:
    folders = {source.pack.name: source.folder for source in sources}
    async with engine(settings, [source.pack for source in sources]) as host:
        gateway = Gateway(host.space, options.model_copy(update={"folders": folders}), listener)
        async with beside(_staff(host, sources)), running([gateway]):
            yield gateway


async def _staff(host: Host, sources: Sequence[PackFolder]) -> NoReturn:
    """Give a worker to each agent of every revision, as it arrives. Open tasks may need an old one's."""
    space, seen = host.space, set[str]()
    staffed: set[tuple[str, str]] = set()
    async with AsyncExitStack() as workers:
        while True:
            for revision in space.catalog.revisions.keys() - seen:
                seen.add(revision)
                pack = space.catalog.revisions[revision]
                names = [name for name in pack.workers if (pack.name, name) not in staffed]
                if names and (folder := folder_for(pack, sources, space.settings)):
                    staffed.update((pack.name, name) for name in names)
                    await workers.enter_async_context(running(agent_workers(host, PackFolder(pack, folder, []), names)))
            await asyncio.sleep(LOOK_SECONDS)
