"""Services as real processes on real Kafka and Redis, which a test starts, pauses and kills one by one."""

import os
import secrets
import signal
import subprocess
from contextlib import asynccontextmanager, contextmanager

from redis import Redis

from planbus.pack.loading import load_pack
from planbus.settings import Settings
from planbus.space import open_space
from planbus.trail.database import migrate
from planbus_services.hosting.embedded import running
from planbus_services.hosting.services import core_service
from tests.support.commands import PLANBUS, environment
from tests.support.engine import Engine

CORE = ("intake", "orchestrator", "audit")


class Cluster(Engine):
    def __init__(self, space, pack):
        super().__init__(space)
        self.pack, self.processes = pack, []

    def start(self, service, instance=None, **env):
        settings = self.space.settings
        names = ("kafka", "redis", "space", "data", "session_seconds")
        env = {f"PLANBUS_{name.upper()}": getattr(settings, name) for name in names} | env
        env |= {"PLANBUS_DATABASE": settings.database_url, "PLANBUS_INSTANCE": instance or ""}
        with (settings.data / f"{instance or service}.log").open("ab") as log:
            command = [*PLANBUS, "serve", service, "--pack", str(self.pack)]
            self.processes.append(subprocess.Popen(command, env=environment(**env), stdout=log, stderr=log))
        return self.processes[-1]

    def log(self, name):
        return (self.space.settings.data / f"{name}.log").read_text()

    async def backlog(self, service):
        topics = self.space.topics
        return await self.space.bus.backlog(topics.source(service), topics.group(service))

    async def outcomes(self):
        return await self.values(self.space.topics.results)


@asynccontextmanager
async def cluster(kafka, redis, pack, inline=CORE, partitions=4, **more):
    """A new space. The `inline` services run in the test's own loop, which saves starting processes for them."""
    space_name = f"s{secrets.token_hex(4)}"
    settings = Settings(kafka=kafka, redis=redis, space=space_name, data=pack / "data", partitions=partitions, **more)
    async with open_space(settings) as space:
        await space.apply([load_pack(pack, with_code=False).pack])
        made = Cluster(space, pack)
        migrate(made.trail.engine)
        try:
            async with running([core_service(name, space) for name in inline]):
                yield made
        finally:
            for process in made.processes:
                process.kill()
                process.wait()


@contextmanager
def paused(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def wipe(redis):
    with Redis.from_url(redis.address) as client:
        client.flushall()
