"""`planbus up`: local servers, every service as its own process, and a restart for whatever dies."""

import asyncio
import json
import logging
import signal
import socket
import time
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any

from planbus import servers
from planbus.core.codec import short_hash
from planbus.errors import PlanbusError
from planbus.outages import patience
from planbus.pack.loading import PackFolder
from planbus.service import beside
from planbus.settings import EMBEDDED_FILE, UP_FILE, Settings, write_private
from planbus.space import Space, open_space
from planbus.tokens import Tokens
from planbus_services.gateway.passes import Passes
from planbus_services.gateway.settings import GatewaySettings, address_of
from planbus_services.hosting.embedded import lock_folder
from planbus_services.hosting.processes import GATEWAY, Process, Spec, specs
from planbus_services.hosting.published import needing_workers
from planbus_services.hosting.services import CORE

log = logging.getLogger("planbus")

RESTART_PAUSE_SECONDS = 1


class Supervisor:
    def __init__(self, settings: Settings, sources: list[PackFolder], replicas: Mapping[str, int]) -> None:
        here = short_hash(f"{socket.gethostname()} {settings.data.resolve()}".encode())[:8]
        self._settings = settings.model_copy(update={"instance": here})
        self._sources, self._replicas = sources, replicas
        self._servers: dict[str, servers.Server] = {}
        self._wanted: dict[str, Spec] = {}
        self._processes: dict[str, Process] = {}
        self._published: dict[str, Any] = {}
        self._served: dict[int, PackFolder] = {}
        """Each revision that new tasks have been given. Open tasks may still need its agents."""
        self._in_use: list[PackFolder] = []
        self._gateway = GatewaySettings.from_environment()
        self._gateway.folders = {source.pack.name: source.folder for source in sources}
        self._url: str | None = None
        self._secret: str | None = None

    async def run(self, ready: Callable[[dict[str, Any]], None]) -> None:
        folder, main = self._settings.data, asyncio.current_task()
        if (folder / EMBEDDED_FILE).exists():
            raise PlanbusError(f"{folder} belongs to `planbus run`; name another folder with --data")
        lock = lock_folder(self._settings)
        if lock is None or main is None:
            raise PlanbusError(f"another planbus is running in {folder}; stop it, or name another folder with --data")
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, lambda: main.cancelling() or main.cancel())
        (folder / UP_FILE).unlink(missing_ok=True)
        with lock, suppress(asyncio.CancelledError):
            async with AsyncExitStack() as stack:
                stack.callback((folder / UP_FILE).unlink, missing_ok=True)
                if self._replicas.get(GATEWAY, 1):
                    # It outlives the replicas, which share it, so a restart keeps the address and refuses nobody.
                    listener = stack.enter_context(self._gateway.listen(usual_port=0))
                    self._gateway.fd, self._url = listener.fileno(), self._gateway.url or address_of(listener)
                await self._start_servers(stack)
                space = await stack.enter_async_context(open_space(self._settings))
                await space.store.epoch()
                await space.apply([source.pack for source in self._sources])
                patience.set(float("inf"))
                stack.push_async_callback(self._stop_services)
                link = await self._sign_in(space)
                await self._want(space)
                await self._start_services()
                ready(self._publish() | {"link": link})
                async with beside(space.catalog.follow(), self._follow(space), *map(self._revive, self._servers)):
                    while True:
                        await asyncio.sleep(0.1)
                        await self._reconcile()
                        self._publish()

    async def _start_servers(self, stack: AsyncExitStack) -> None:
        for name, make in (("kafka", servers.kafka), ("redis", servers.redis)):
            if getattr(self._settings, name) is None:
                server = self._servers[name] = make(self._settings.data.resolve() / name)
                stack.callback(server.stop)
                server.launch()
        for name, server in self._servers.items():
            await asyncio.to_thread(server.wait_ready)
            setattr(self._settings, name, server.address)

    async def _revive(self, name: str) -> None:
        while True:
            await asyncio.sleep(0.5)
            if not self._servers[name].alive():
                log.warning("%s died; starting it again", name)
                try:
                    await asyncio.to_thread(self._servers[name].start)
                except servers.ServerError as error:
                    log.error("%s", error)

    async def _sign_in(self, space: Space) -> str | None:
        if self._url is None:
            return None
        token, self._secret = await (await Tokens.open(space)).owner()
        return Passes(self._settings).link(self._url, token)

    async def _follow(self, space: Space) -> None:
        while True:
            await asyncio.sleep(0.3)
            await self._want(space)

    async def _want(self, space: Space) -> None:
        """An agent that a revision adds gets a process. One in an editor's draft has it while the draft is tried."""
        live, trials = await needing_workers(space, self._sources)
        self._served |= {id(source.pack): source for source in live}
        if (in_use := [*self._served.values(), *trials]) != self._in_use or not self._wanted:
            self._in_use, self._wanted = in_use, {spec.instance: spec for spec in specs(in_use, self._replicas)}

    async def _start_services(self) -> None:
        wanted = self._wanted
        if unknown := self._replicas.keys() - {spec.name for spec in wanted.values()}:
            names = ", ".join(dict.fromkeys(spec.name for spec in wanted.values()))
            raise PlanbusError(f"--replicas names {', '.join(unknown)}; the services are: {names}")
        self._processes = {name: Process(spec, self._settings, self._gateway) for name, spec in wanted.items()}
        for process in self._processes.values():
            if not await process.ready():
                raise PlanbusError(f"{process.spec.name} did not start:\n{process.log.read_text()[-2000:]}")

    async def _reconcile(self) -> None:
        for instance in self._processes.keys() - self._wanted.keys():
            await self._processes[instance].stop(self._settings.drain_seconds + 5)
            del self._processes[instance]
        for instance, spec in list(self._wanted.items()):
            process = self._processes.get(instance)
            if process and process.alive and process.spec.hidden <= spec.hidden:
                continue
            if process:
                if time.monotonic() - process.started < RESTART_PAUSE_SECONDS:
                    continue
                why = "needs new credentials" if process.alive else f"died (see {process.log})"
                log.warning("%s %s; starting it again", spec.name, why)
                await process.stop(self._settings.drain_seconds + 5)
            self._processes[instance] = Process(spec, self._settings, self._gateway)

    async def _stop_services(self) -> None:
        """Workers first, so that the orchestrator and the audit sink take in their last answers."""
        seconds = self._settings.drain_seconds + 5
        for last in (False, True):
            group = [p for p in self._processes.values() if (p.spec.name in CORE[1:]) == last]
            await asyncio.gather(*(process.stop(seconds) for process in group))

    def _publish(self) -> dict[str, Any]:
        settings = self._settings
        processes: dict[str, list[int]] = {}
        for process in self._processes.values():
            processes.setdefault(process.spec.name, []).extend([process.pid] if process.alive else [])
        state = {
            "kafka": settings.kafka,
            "redis": settings.redis,
            "database": settings.database,
            "space": settings.space,
            "gateway": self._url,
            "token": self._secret,
            "processes": processes,
            "servers": {name: server.pid for name, server in self._servers.items()},
        }
        if state != self._published:
            write_private(settings.data / UP_FILE, json.dumps(state, indent=2))
            self._published = state
        return state
