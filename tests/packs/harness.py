"""A bundled pack with every service in the test's own loop, and a scripted model server behind its models."""

import json
import secrets
from contextlib import asynccontextmanager, closing

from planbus.backend import backends_in, connect
from planbus.pack.loading import load_pack
from planbus.settings import Settings
from planbus.space import open_space
from planbus.testing import ModelServer
from planbus.trail.database import migrate
from planbus.worker.host import open_host
from planbus_packs import bundled
from planbus_services.hosting.embedded import running
from planbus_services.hosting.services import CORE, ROLES, agent_workers, core_service, role_worker
from tests.support.engine import Engine

MODELS = {f"{name.upper()}_MODEL": name for name in ("strong", "small", "vision", "embed")}


def samples(name, file="samples.jsonl"):
    return [json.loads(line) for line in (bundled()[name] / file).read_text("utf-8").splitlines()]


class System(Engine):
    def __init__(self, space, pack, requests):
        super().__init__(space)
        self.pack, self.requests = pack, requests

    def rows(self, backend, query, *parameters):
        with closing(connect(backends_in(self.space.settings.data) / f"{backend}.sqlite")) as db:
            return db.execute(query, parameters).fetchall()

    async def outcomes(self):
        return await self.values(self.space.topics.results)


@asynccontextmanager
async def system(monkeypatch, folder, servers, name, script=None, env=None):
    """`name` is a bundled pack's, or a folder. With no `script`, a call to a model is refused."""
    source = load_pack(bundled().get(name, name))
    space_name = f"s{secrets.token_hex(4)}"
    settings = Settings(**servers, space=space_name, data=folder / space_name, partitions=1, drain_seconds=0)
    with ModelServer(script or {}) as server:
        for variable, value in (MODELS | {"OPENAI_BASE_URL": server.url} | (env or {})).items():
            monkeypatch.setenv(variable, str(value))
        async with open_space(settings if servers else settings.embedded(settings.data)) as space:
            await space.apply([source.pack])
            made = System(space, source.pack, server.requests)
            migrate(made.trail.engine)
            async with open_host(space) as host:
                services = [core_service(name, space) for name in CORE] + [role_worker(name, host) for name in ROLES]
                async with running(services + agent_workers(host, source)):
                    yield made
