"""The processes that `planbus up` runs, and what each may know."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from planbus import needs
from planbus.bus.topics import agent_service
from planbus.environment import credentials, variables
from planbus.pack.loading import PackFolder
from planbus.settings import Settings
from planbus_services.gateway.settings import GatewaySettings
from planbus_services.hosting.services import CORE, ROLES
from planbus_services.hosting.serving import SUPERVISOR

GATEWAY = "gateway"


@dataclass(frozen=True)
class Spec:
    name: str
    instance: str
    arguments: tuple[str, ...]
    hidden: frozenset[str]
    """The environment variables that it does not inherit."""


def specs(sources: Sequence[PackFolder], replicas: Mapping[str, int]) -> Iterator[Spec]:
    """Only a tool's own agents get its credentials, and no worker gets the key or the database.

    A pack may come in several revisions, and then an agent gets what it needs in any of them.
    """
    packs = [source.pack for source in sources]
    tools = [tool for pack in packs for tool in pack.tools.values()]
    models = [model for pack in packs for model in pack.models.values()]
    of_models = {model.api_key_env for model in models}.union(*(variables(m.model, m.base_url) for m in models))
    of_webhooks = {webhook.secret_env for pack in packs for webhook in pack.webhooks.values()}
    secrets = of_webhooks.union(*map(credentials, tools)) - of_models
    addresses = variables(*(tool.http.url for tool in tools if tool.http)) - of_models
    private = {"PLANBUS_KEY", "PLANBUS_DATABASE", "PLANBUS_DATA"}

    def copies(name: str, service: str, arguments: tuple[str, ...], hidden: set[str]) -> Iterator[Spec]:
        return (Spec(name, f"{service}.{n}", arguments, frozenset(hidden)) for n in range(replicas.get(name, 1)))

    for name in CORE:
        yield from copies(name, name, (name,), secrets | addresses | of_models)
    yield from copies(GATEWAY, GATEWAY, (GATEWAY,), (secrets | addresses).difference(*map(needs.of_gateway, packs)))
    for name in ROLES:
        yield from copies(name, name, (name,), secrets | addresses | private)
    own: defaultdict[tuple[Path, str, str], set[str]] = defaultdict(set)
    for source, pack in zip(sources, packs, strict=True):
        for name in pack.workers:
            own[source.folder, pack.name, name] |= needs.of_agent(pack, name)
    for (folder, pack_name, name), needed in own.items():
        arguments = ("agent", f"--pack={folder}", f"--agent={name}")
        yield from copies(f"agent.{name}", agent_service(pack_name, name), arguments, secrets - needed | private)


class Process:
    def __init__(self, spec: Spec, settings: Settings, gateway: GatewaySettings) -> None:
        self.spec, self.started = spec, time.monotonic()
        self.log = settings.data / "logs" / f"{spec.instance}.log"
        self.log.parent.mkdir(exist_ok=True)
        self._line, theirs = socket.socketpair()
        self._line.setblocking(False)
        environment = os.environ | {
            "PLANBUS_KAFKA": str(settings.kafka),
            "PLANBUS_REDIS": str(settings.redis),
            "PLANBUS_DATABASE": settings.database_url,
            "PLANBUS_DATA": str(settings.data.resolve()),
            "PLANBUS_KNOWLEDGE": settings.knowledge_location,
            "PLANBUS_INSTANCE": f"{spec.instance}.{settings.instance}",
            SUPERVISOR: str(theirs.fileno()),
        }
        sockets = [theirs.fileno()]
        if spec.name == GATEWAY and gateway.fd is not None:
            environment |= gateway.as_variables("fd", "folders")
            sockets.append(gateway.fd)
        with theirs, self.log.open("ab") as log:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "planbus_services.cli", "serve", *spec.arguments],
                env={name: value for name, value in environment.items() if name not in spec.hidden},
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, pass_fds=sockets, start_new_session=True,
            )  # fmt: skip
        self.pid = self._child.pid

    async def ready(self) -> bool:
        return bool(await asyncio.get_running_loop().sock_recv(self._line, 16))

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    async def stop(self, seconds: float) -> None:
        self._child.terminate()
        limit = time.monotonic() + seconds
        while self.alive and time.monotonic() < limit:
            await asyncio.sleep(0.05)
        self._child.kill()
        self._child.wait()
        self._line.close()
