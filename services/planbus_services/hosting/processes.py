"""The processes that `planbus up` runs, and what each may know."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from planbus.bus.topics import agent_service
from planbus.core.pack import Pack
from planbus.environment import credentials, variables
from planbus.settings import Settings
from planbus_services.hosting.services import CORE, ROLES
from planbus_services.hosting.serving import SUPERVISOR


@dataclass(frozen=True)
class Spec:
    name: str
    instance: str
    arguments: tuple[str, ...]
    hidden: frozenset[str]
    """The environment variables that it does not inherit."""


def specs(packs: Mapping[Path, Pack], replicas: Mapping[str, int]) -> Iterator[Spec]:
    """Only a tool's own agents get its credentials, and no worker gets the key or the database."""
    tools = [tool for pack in packs.values() for tool in pack.tools.values()]
    models = [model for pack in packs.values() for model in pack.models.values()]
    of_models = {model.api_key_env for model in models}.union(*(variables(m.model, m.base_url) for m in models))
    secrets = set[str]().union(*map(credentials, tools)) - of_models
    addresses = variables(*(tool.http.url for tool in tools if tool.http)) - of_models
    private = {"PLANBUS_KEY", "PLANBUS_DATABASE", "PLANBUS_DATA"}

    def copies(name: str, service: str, arguments: tuple[str, ...], hidden: set[str]) -> Iterator[Spec]:
        return (Spec(name, f"{service}.{n}", arguments, frozenset(hidden)) for n in range(replicas.get(name, 1)))

    for name in CORE:
        yield from copies(name, name, (name,), secrets | addresses | of_models)
    for name in ROLES:
        yield from copies(name, name, (name,), secrets | addresses | private)
    for folder, pack in packs.items():
        for name, agent in pack.agents.items():
            own = [pack.tools[tool] for tool in agent.tools]
            for tool in own:
                if tool.fallback and pack.tools[tool.fallback] not in own:
                    own.append(pack.tools[tool.fallback])
            hidden = secrets.difference(*map(credentials, own)) | private
            arguments = ("agent", "--pack", str(folder), "--agent", name)
            yield from copies(f"agent.{name}", agent_service(pack.name, name), arguments, hidden)


class Process:
    def __init__(self, spec: Spec, settings: Settings) -> None:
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
            "PLANBUS_INSTANCE": f"{spec.instance}.{settings.instance}",
            SUPERVISOR: str(theirs.fileno()),
        }
        with theirs, self.log.open("ab") as log:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "planbus_services.cli", "serve", *spec.arguments],
                env={name: value for name, value in environment.items() if name not in spec.hidden},
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, pass_fds=[theirs.fileno()], start_new_session=True,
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
