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
from planbus.catalog import Catalog
from planbus.core.codec import short_hash
from planbus.errors import PlanbusError
from planbus.outages import patience
from planbus.pack.loading import PackFolder
from planbus.service import beside
from planbus.settings import EMBEDDED_FILE, UP_FILE, Settings, write_private
from planbus.space import open_space
from planbus_services.hosting.embedded import lock_folder
from planbus_services.hosting.processes import Process, Spec, specs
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
                await self._start_servers(stack)
                space = await stack.enter_async_context(open_space(self._settings))
                await space.store.epoch()
                await space.apply([source.pack for source in self._sources])
                patience.set(float("inf"))
                stack.push_async_callback(self._stop_services)
                self._want(space.catalog)
                await self._start_services()
                ready(self._publish())
                async with beside(
                    space.catalog.follow(lambda: self._want(space.catalog)), *map(self._revive, self._servers)
                ):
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

    def _want(self, catalog: Catalog) -> None:
        """An agent that `apply` adds gets a process. One that it drops keeps its own, for tasks on older revisions."""
        packs = {s.folder: catalog.revisions.get(catalog.current[s.pack.name], s.pack) for s in self._sources}
        self._wanted |= {spec.instance: spec for spec in specs(packs, self._replicas)}

    async def _start_services(self) -> None:
        wanted = self._wanted
        if unknown := self._replicas.keys() - {spec.name for spec in wanted.values()}:
            names = ", ".join(dict.fromkeys(spec.name for spec in wanted.values()))
            raise PlanbusError(f"--replicas names {', '.join(unknown)}; the services are: {names}")
        self._processes = {instance: Process(spec, self._settings) for instance, spec in wanted.items()}
        for process in self._processes.values():
            if not await process.ready():
                raise PlanbusError(f"{process.spec.name} did not start:\n{process.log.read_text()[-2000:]}")

    async def _reconcile(self) -> None:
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
            self._processes[instance] = Process(spec, self._settings)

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
            "gateway": None,
            "token": None,
            "processes": processes,
            "servers": {name: server.pid for name, server in self._servers.items()},
        }
        if state != self._published:
            write_private(settings.data / UP_FILE, json.dumps(state, indent=2))
            self._published = state
        return state
