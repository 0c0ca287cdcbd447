"""A server as a child process."""

import os
import subprocess
import sys
import threading
from abc import abstractmethod
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from signal import SIGKILL, Signals

from ._programs import search_path
from ._server import STOP_SECONDS, Server

_TETHER = Path(__file__).with_name("_tether.py")


def spawn(
    command: Sequence[str],
    log: Path,
    *,
    death_signal: Signals = SIGKILL,
    owner: tuple[int, int] | None = None,
    pass_fds: Sequence[int] = (),
) -> subprocess.Popen[bytes]:
    """Start a command beside its log. On Linux it gets `death_signal` when this process ends, however that happens."""
    ids = ":".join(map(str, owner or ()))
    tethered = [sys.executable, "-I", "-S", str(_TETHER), str(os.getpid()), str(death_signal.value), ids, *command]
    started: Future[subprocess.Popen[bytes]] = Future()

    def parent() -> None:
        try:
            with log.open("ab") as output:
                process = subprocess.Popen(
                    tethered,
                    cwd=log.parent,
                    env=os.environ | {"PATH": search_path()},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=pass_fds,
                    start_new_session=True,  # Ctrl-C must not stop a server while its clients are still draining.
                )
        except Exception as error:
            started.set_exception(error)
        else:
            started.set_result(process)
            process.wait()

    # The kernel signals the child when the *thread* that forked it ends, so it gets one that lasts as long as it does.
    threading.Thread(target=parent, name=f"parent of {Path(command[0]).name}", daemon=True).start()
    return started.result()


def succeeds(process: subprocess.Popen[bytes]) -> bool:
    """Wait for a one-off command. Ctrl-C does not reach it, so an interrupted wait ends it."""
    try:
        return process.wait() == 0
    finally:
        process.kill()


class NativeServer(Server):
    _process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def _run(self) -> subprocess.Popen[bytes]:
        """Prepare the folder if it is new, and `spawn` the server."""

    @property
    def pid(self) -> int | None:
        process = self._process
        return process.pid if process and process.poll() is None else None

    def alive(self) -> bool:
        return self.pid is not None

    def _spawn(self) -> None:
        self._process = self._run()

    def _ask_to_stop(self) -> None:
        if self._process:
            self._process.send_signal(self._spec.stop_signal)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(STOP_SECONDS)

    def _destroy(self) -> None:
        if self._process and (pid := self.pid):
            with suppress(ProcessLookupError):
                os.killpg(pid, SIGKILL)  # The whole group, because Redis forks to rewrite its file.
            self._process.wait()
