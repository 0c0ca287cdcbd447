"""A gateway on a free loopback port, with the embedded engine behind it."""

from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal

from planbus.pack.loading import load_pack
from planbus.settings import Settings
from planbus_services.gateway.settings import GatewaySettings
from planbus_services.hosting.studio import studio
from tests.support.engine import Engine


class Served(Engine):
    def __init__(self, service):
        super().__init__(service.space)
        self.service, self.site, self.app, self.url = service, service.site, service.app, service.url

    async def token(self, *roles, name=None):
        return (await self.site.tokens.create(name or roles[0], roles, "tests"))[1]

    def client_with(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx2.AsyncClient(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False)

    async def client_for(self, *roles, name=None):
        return self.client_with(await self.token(*roles, name=name))

    def sign_in_link(self):
        return self.site.passes.link(self.url, self.owner)


@asynccontextmanager
async def serving(service):
    served = Served(service)
    served.owner, served.admin = await served.site.tokens.owner()
    async with served.client_with(served.admin) as served.http:
        yield served


@asynccontextmanager
async def gateway(*packs, data=None, space="default", **limits):
    settings, options = Settings(space=space).embedded(data or packs[0] / "data"), GatewaySettings(port=0, **limits)
    async with studio(settings, [load_pack(pack) for pack in packs], options, options.listen()) as service:
        async with serving(service) as served:
            yield served


@contextmanager
def gateway_thread(*packs, **options):
    """For code that is not async. `call` runs a coroutine on the gateway's loop."""
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(gateway(*packs, **options)) as served:
        served.call = lambda coroutine: portal.call(lambda: coroutine)
        yield served
