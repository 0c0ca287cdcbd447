"""Loopback ports."""

import random
import socket
from pathlib import Path

HOST = "127.0.0.1"

# Below the range that the kernel gives to outgoing connections, one of which could take a stopped server's port.
_RANGE = range(12_000, 32_000)
# A port that was handed out looks free until its server binds it. Holding its UDP twin tells every process otherwise.
_claims: dict[int, socket.socket] = {}


def is_free(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return False
    return True


def _claim(port: int) -> bool:
    twin = socket.socket(type=socket.SOCK_DGRAM)
    try:
        twin.bind((HOST, port))
    except OSError:
        twin.close()
        return False
    _claims[port] = twin
    return True


def free_port() -> int:
    """A loopback port that nothing listens on, and that no running process has been given."""
    while True:
        # Not the shared generator: processes that seed it alike would choose alike.
        port = random.SystemRandom().choice(_RANGE)
        if is_free(port) and _claim(port):
            return port


def port_for(folder: Path, role: str) -> int:
    """The port that this folder's server had last time if it is still free, and a new one otherwise."""
    folder.mkdir(parents=True, exist_ok=True)
    record = folder / f"{role}.port"
    last = record.read_text().strip() if record.exists() else ""
    port = int(last) if last.isdecimal() and is_free(int(last)) else free_port()
    _claim(port)
    record.write_text(f"{port}\n")
    return port
