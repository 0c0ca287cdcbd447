"""Every service in this process, on the SQLite files of one folder."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from filelock import FileLock, Timeout

from planbus.core.pack import Pack
from planbus.errors import PlanbusError
from planbus.pack.loading import PackFolder
from planbus.service import Service, beside
from planbus.settings import Settings
from planbus.space import Space, open_space
from planbus.worker.host import Host, open_host
from planbus_services.hosting.services import CORE, ROLES, agent_workers, core_service, role_worker


def lock_folder(settings: Settings) -> FileLock | None:
    """None if another process is running the folder."""
    settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(settings.data / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


@asynccontextmanager
async def running(services: list[Service]) -> AsyncIterator[None]:
    runs = [asyncio.create_task(service.run()) for service in services]

    async def watch() -> None:
        await asyncio.gather(*runs)

    try:
        async with beside(watch()):
            for service in services:
                await service.ready.wait()
            yield
            for service in services:
                service.stop()
            await watch()
    finally:
        for run in runs:
            run.cancel()
        if runs:
            await asyncio.wait(runs, timeout=3)


@asynccontextmanager
async def embedded(
    settings: Settings, source: PackFolder, agents: Callable[[Host, PackFolder], list[Service]] = agent_workers
) -> AsyncIterator[Space]:
    async with engine(
        settings, [source.pack], lambda host: agents(host, source) if source.pack.workers else []
    ) as host:
        yield host.space


@asynccontextmanager
async def engine(
    settings: Settings, packs: list[Pack], agents: Callable[[Host], list[Service]] = lambda host: []
) -> AsyncIterator[Host]:
    lock = lock_folder(settings)
    if lock is None:
        raise PlanbusError(
            f"another planbus is running in {settings.data}; stop it, or name another folder with --data"
        )
    async with AsyncExitStack() as stack:
        stack.callback(lock.release)
        space = await stack.enter_async_context(open_space(settings.model_copy(update={"drain_seconds": 0})))
        await space.apply(packs)
        host = await stack.enter_async_context(open_host(space))
        services = [core_service(name, space) for name in CORE] + [role_worker(name, host) for name in ROLES]
        await stack.enter_async_context(running(services + agents(host)))
        yield host


@asynccontextmanager
async def attended(settings: Settings) -> AsyncIterator[tuple[Space, bool]]:
    """A space in which facts get decided, and whether it has workers too.

    In a folder that nothing is running, this process decides. It starts no worker: those need the pack's code and
    environment, which the next `planbus run` brings.
    """
    lock = None if settings.kafka else lock_folder(settings)
    async with AsyncExitStack() as stack:
        space = await stack.enter_async_context(open_space(settings))
        if lock:
            stack.callback(lock.release)
            await stack.enter_async_context(running([core_service(name, space) for name in CORE]))
        yield space, lock is None
