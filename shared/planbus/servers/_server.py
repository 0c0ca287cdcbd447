"""The life cycle that every server shares. Every method may block, and may be called from any thread."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from signal import SIGTERM, Signals
from typing import Self

from filelock import FileLock, Timeout

from ._ports import is_free

READY_SECONDS = 120.0
STOP_SECONDS = 15.0


class ServerError(Exception):
    """A server could not be started."""


@dataclass(frozen=True)
class Spec:
    """What is true of a server wherever it runs."""

    name: str
    folder: Path
    address: str
    ports: list[int]
    probe: Callable[[], bool]
    """Whether it is ready for clients. An `OSError` counts as no."""
    stop_signal: Signals = SIGTERM


class Server(ABC):
    """A server that can be started, stopped, killed and started again, at the same address with the same data."""

    def __init__(self, spec: Spec) -> None:
        self.address = spec.address
        self.log = spec.folder / f"{spec.name.lower()}.log"
        self._spec = spec
        self._lock = FileLock(spec.folder / "server.lock", timeout=0, thread_local=False)

    @property
    @abstractmethod
    def pid(self) -> int | None:
        """The running process's ID. A container has none."""

    @abstractmethod
    def alive(self) -> bool:
        """Whether it is running, ready or not."""

    @abstractmethod
    def _spawn(self) -> None:
        """Prepare the folder if it is new, and set the server going."""

    @abstractmethod
    def _ask_to_stop(self) -> None:
        """Send the stop signal to a live server, and wait up to `STOP_SECONDS` for it to end."""

    @abstractmethod
    def _destroy(self) -> None:
        """End whatever is left, if anything, and leave the log complete."""

    def start(self) -> None:
        """Launch it, and block until it is ready."""
        self.launch()
        self.wait_ready()

    def launch(self) -> None:
        """Set it going without waiting for it. Does nothing if it is running."""
        if self.alive():
            return
        self.kill()  # One that died by itself still holds the lock.
        name, folder = self._spec.name, self._spec.folder
        try:
            # Redis has no lock of its own, and would let two servers append to one file.
            self._lock.acquire()
        except Timeout:
            raise ServerError(f"Another {name} is running in {folder}. Stop it, or use another folder.") from None
        with self._killed_on_failure():
            # Otherwise the probe could take the port's other owner for this server.
            if taken := [port for port in self._spec.ports if not is_free(port)]:
                raise ServerError(f"{name} needs port {taken[0]}, which another program has taken. Try again.")
            self._spawn()

    def wait_ready(self, timeout: float = READY_SECONDS) -> None:
        """Block until it serves clients. If it never does, kill it and raise `ServerError`."""
        deadline = time.monotonic() + timeout
        with self._killed_on_failure():
            while self.alive():
                with suppress(OSError):
                    if self._spec.probe():
                        return
                if time.monotonic() > deadline:
                    raise self._failure(f"was not ready after {timeout:g} s")
                time.sleep(0.05)
            raise self._failure("ended before it was ready")

    def stop(self) -> None:
        """Shut it down gracefully, and kill it if that takes too long."""
        try:
            if self.alive():
                self._ask_to_stop()
        finally:
            self.kill()

    def kill(self) -> None:
        """End it with SIGKILL, and wait until it has gone."""
        self._destroy()
        self._lock.release(force=True)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @contextmanager
    def _killed_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.kill()
            raise

    def _failure(self, what: str) -> ServerError:
        self._destroy()
        lines = self.log.read_text(errors="replace").splitlines() if self.log.exists() else []
        # Java's stack frames would push the cause out of view.
        tail = [line for line in lines if not line.startswith("\tat ")][-20:]
        return ServerError("\n".join([f"{self._spec.name} {what}. The end of {self.log}:", *tail]))


@contextmanager
def running(*servers: Server) -> Iterator[None]:
    """Boot servers side by side, and stop them on the way out. No node of a cluster can become ready alone."""
    with ExitStack() as stack:
        for server in servers:
            stack.callback(server.stop)
            server.launch()
        for server in servers:
            server.wait_ready()
        yield
