from contextlib import ExitStack

import httpx2
import pytest

from planbus.api import Api
from planbus_services.gateway import finding
from tests.gateway.shop import shop
from tests.gateway.support import gateway_thread


@pytest.fixture(scope="module")
def g(tmp_path_factory):
    """`g.web` is the admin's HTTP client, and `g.api` its Python client."""
    folder = shop(tmp_path_factory.mktemp("shop"))
    with gateway_thread(folder) as served, ExitStack() as stack:
        stack.enter_context(pytest.MonkeyPatch.context()).setattr(finding, "ARRIVAL_SECONDS", 60)  # for a busy machine

        def web_with(token=None):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            client = httpx2.Client(base_url=served.url, headers=headers, timeout=60, trust_env=False, verify=False)
            return stack.enter_context(client)

        def visitor(user, **more):
            return served.web.post("/v1/visitors", json={"pack": "shop", "user": user, **more}).json()["token"]

        served.folder, served.web_with, served.web, served.visitor = folder, web_with, web_with(served.admin), visitor
        served.token_for = lambda *roles, **more: served.call(served.token(*roles, **more))
        served.api = stack.enter_context(Api(served.url, served.admin))
        yield served
