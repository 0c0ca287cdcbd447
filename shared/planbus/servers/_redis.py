"""Redis, set up as a store and not as a cache: it evicts nothing, and syncs its writes every second."""

import socket
import subprocess
from pathlib import Path

from ._container import MOUNT, ContainerServer, use_containers
from ._native import NativeServer, spawn
from ._ports import HOST, port_for
from ._programs import find
from ._server import Server, Spec

IMAGE = "redis:7"


def redis(folder: Path) -> Server:
    """A Redis at `redis://127.0.0.1:PORT/0`, not yet started."""
    folder = folder.resolve()
    port = port_for(folder, "redis")
    spec = Spec("Redis", folder, f"redis://{HOST}:{port}/0", [port], lambda: _answers(port))
    if use_containers():
        command = ["redis-server", *_options(port, MOUNT), "--protected-mode", "no"]
        return ContainerServer(spec, IMAGE, command, folder / "data")
    return _NativeRedis(spec)


class _NativeRedis(NativeServer):
    def _run(self) -> subprocess.Popen[bytes]:
        data = self._spec.folder / "data"
        data.mkdir(exist_ok=True)
        return spawn([find("redis-server"), *_options(self._spec.ports[0], str(data)), "--bind", HOST], self.log)


def _options(port: int, data: str) -> list[str]:
    return [
        *("--port", str(port)),
        *("--dir", data),
        *("--maxmemory-policy", "noeviction"),
        *("--appendonly", "yes"),
        *("--appendfsync", "everysec"),
        *("--save", ""),
    ]


def _answers(port: int) -> bool:
    with socket.create_connection((HOST, port), timeout=2) as connection:
        connection.sendall(b"DBSIZE\r\n")  # Refused until the data is loaded.
        return connection.recv(256).startswith(b":")
