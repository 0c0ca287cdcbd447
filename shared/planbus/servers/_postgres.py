"""PostgreSQL."""

import os
import pwd
import shutil
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from signal import SIGINT, SIGKILL, SIGQUIT, SIGSTOP

from ._container import MOUNT, ContainerServer, use_containers
from ._native import NativeServer, spawn, succeeds
from ._ports import HOST, port_for
from ._programs import find
from ._server import STOP_SECONDS, Server, Spec

IMAGE = "postgres:17"
USER = "planbus"
DATABASE = "postgres"


def postgres(folder: Path, settings: Mapping[str, object] | None = None) -> Server:
    """A PostgreSQL at `postgresql://planbus@127.0.0.1:PORT/postgres`, not yet started.

    `settings` are lines of postgresql.conf, such as `{"max_connections": 300}`.
    """
    folder = folder.resolve()
    port = port_for(folder, "postgres")
    address = f"postgresql://{USER}@{HOST}:{port}/{DATABASE}"
    # SIGTERM would wait for every client to leave.
    spec = Spec("PostgreSQL", folder, address, [port], lambda: _answers(port), stop_signal=SIGINT)
    options = [f"--{name}={value}" for name, value in {**(settings or {}), "port": port}.items()]
    if use_containers():
        env = {"PGDATA": MOUNT, "POSTGRES_USER": USER, "POSTGRES_DB": DATABASE, "POSTGRES_HOST_AUTH_METHOD": "trust"}
        return ContainerServer(spec, IMAGE, ["postgres", *options], folder / "data", env)
    return _NativePostgres(spec, options)


class _NativePostgres(NativeServer):
    def __init__(self, spec: Spec, options: list[str]) -> None:
        super().__init__(spec)
        self._options = [f"--listen_addresses={HOST}", "--unix_socket_directories=", *options]

    def _run(self) -> subprocess.Popen[bytes]:
        server = Path(find("postgres")).resolve()
        data = self._spec.folder / "data"
        if not data.exists():
            draft = data.with_suffix(".new")  # So that an interrupted initdb is not taken for a database.
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(mode=0o700)
            options = [f"--username={USER}", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
            if not succeeds(self._spawn_on(draft, server.with_name("initdb"), options)):
                raise self._failure("could not create its database")
            draft.rename(data)
        return self._spawn_on(data, server, self._options)

    def _spawn_on(self, data: Path, program: Path, options: list[str]) -> subprocess.Popen[bytes]:
        # SIGQUIT is PostgreSQL's immediate shutdown. Unlike SIGKILL, it takes the backends along.
        if os.geteuid() != 0:
            return spawn([str(program), "-D", str(data), *options], self.log, death_signal=SIGQUIT)
        # PostgreSQL refuses to run as root, and another user may be barred from the folder's parents. An inherited
        # descriptor reaches the folder without them, so their permissions can stay as they are.
        user = _unprivileged_user()
        owner = (user.pw_uid, user.pw_gid)
        os.chown(data, *owner)
        descriptor = os.open(data, os.O_RDONLY)
        try:
            path = f"/proc/self/fd/{descriptor}" if sys.platform == "linux" else str(data)
            command = [str(program), "-D", path, *options]
            return spawn(command, self.log, death_signal=SIGQUIT, owner=owner, pass_fds=[descriptor])
        finally:
            os.close(descriptor)

    def _destroy(self) -> None:
        # Each backend leads its own process group, and a busy one that survived would block the next start.
        backends: list[int] = []
        if pid := self.pid:
            with suppress(OSError):
                os.kill(pid, SIGSTOP)  # So that it forks no more.
                backends = [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
        for backend in backends:
            with suppress(ProcessLookupError):
                os.kill(backend, SIGKILL)
        super()._destroy()
        deadline = time.monotonic() + STOP_SECONDS
        while any(map(_is_running, backends)) and time.monotonic() < deadline:
            time.sleep(0.01)


def _is_running(pid: int) -> bool:
    try:
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def _unprivileged_user() -> pwd.struct_passwd:
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


def _answers(port: int) -> bool:
    """Open a session by hand, since the driver is an extra. Until it is ready the server replies with an error."""
    startup = struct.pack(">hh", 3, 0) + f"user\0{USER}\0database\0{DATABASE}\0\0".encode()
    terminate = b"X\0\0\0\4"
    with socket.create_connection((HOST, port), timeout=2) as connection, connection.makefile("rb") as replies:
        connection.sendall(struct.pack(">i", 4 + len(startup)) + startup + terminate)
        return replies.read().endswith(b"Z\0\0\0\5I")  # ReadyForQuery
