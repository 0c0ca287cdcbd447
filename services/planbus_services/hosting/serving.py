"""One service as a process of its own."""

import asyncio
import gc
import os
import signal
import socket
from collections.abc import Sequence
from contextlib import AsyncExitStack
from importlib import import_module

from planbus.bus.topics import agent_service, slug
from planbus.pack.loading import PackFolder
from planbus.service import Service, beside
from planbus.settings import Settings
from planbus.space import open_space
from planbus.telemetry.endpoint import observed
from planbus.telemetry.logs import start_logging
from planbus.worker.host import open_host
from planbus_services.hosting.services import CORE, agent_workers, core_service, role_worker

SUPERVISOR = "PLANBUS_SUPERVISOR_FD"
"""A socket on which a service says that it is ready. When the other end closes, the service drains."""


async def serve(settings: Settings, name: str, source: PackFolder | None, agents: Sequence[str]) -> None:
    loop, main = asyncio.get_running_loop(), asyncio.current_task()
    services: list[Service] = []
    assert main
    if source and name == "agent":
        name = agent_service(source.pack.name, agents[0]) if len(agents) == 1 else f"agent.{slug(source.pack.name)}"
    start_logging(settings.space, name)

    def drain() -> None:
        for service in services:
            service.stop()
        # An outage must not keep a process from ending. What it could not finish is delivered again.
        is_working = services and all(service.ready.is_set() for service in services)
        loop.call_later(settings.drain_seconds + 3 if is_working else 0, main.cancel)

    def orphaned() -> None:
        loop.remove_reader(line)
        drain()

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, drain)
    supervisor = socket.socket(fileno=int(os.environ.pop(SUPERVISOR))) if SUPERVISOR in os.environ else None
    if supervisor:
        supervisor.set_inheritable(False)
        loop.add_reader(line := supervisor.fileno(), orphaned)

    async def announce() -> None:
        for service in services:
            await service.ready.wait()
        gc.freeze()
        if supervisor:
            supervisor.send(b"ready")

    try:
        async with AsyncExitStack() as stack:
            space = await stack.enter_async_context(open_space(settings))
            await stack.enter_async_context(observed(space, services))
            if name in (*CORE, "gateway"):
                services.append(core_service(name, space))
            else:
                await space.catalog.catch_up()
                if _calls_models(source, agents) if source else any(p.models for p in space.catalog.revisions.values()):
                    import_module("planbus.models.client")  # now, and not while it holds a lease
                host = await stack.enter_async_context(open_host(space))
                services += agent_workers(host, source, agents) if source else [role_worker(name, host)]
            async with beside(announce()):
                await asyncio.gather(*(service.run() for service in services))
    except asyncio.CancelledError:
        return


def _calls_models(source: PackFolder, agents: Sequence[str]) -> bool:
    return any(agent.kind == "model" for name, agent in source.pack.agents.items() if name in agents or not agents)
