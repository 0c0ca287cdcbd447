"""A server as a container. Testcontainers' reaper removes it if this process dies."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ._ports import HOST
from ._server import STOP_SECONDS, Server, ServerError, Spec

MOUNT = "/planbus"


def use_containers() -> bool:
    choice = os.environ.get("PLANBUS_SERVERS", "")
    if choice == "native":
        return False
    if choice:
        raise ServerError(f"PLANBUS_SERVERS is {choice!r}. Set it to 'native', or leave it unset.")
    try:
        import docker
        import testcontainers  # noqa: F401

        with closing(docker.from_env(timeout=3)) as client:
            return bool(client.ping())
    except Exception:  # The extra is missing or no engine answers, which each transport reports in its own way.
        return False


class ContainerServer(Server):
    """Each launch makes a new container, with `volume` at `MOUNT` and the spec's first port published unchanged."""

    def __init__(
        self, spec: Spec, image: str, command: Sequence[str], volume: Path, env: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(spec)
        self._image, self._command, self._volume, self._env = image, list(command), volume, dict(env or {})
        self._container: Any = None

    @property
    def pid(self) -> None:
        return None

    def alive(self) -> bool:
        if self._container is None:
            return False
        wrapped = self._container.get_wrapped_container()
        wrapped.reload()
        return wrapped.status in ("created", "running")

    def _spawn(self) -> None:
        from docker.errors import DockerException
        from testcontainers.core.container import DockerContainer

        self._volume.mkdir(exist_ok=True)  # Docker would create it as root.
        port = self._spec.ports[0]
        container: Any = DockerContainer(self._image).with_command(self._command).with_envs(**self._env)
        container.with_volume_mapping(str(self._volume), MOUNT, "rw")
        container.with_kwargs(user=f"{os.getuid()}:{os.getgid()}", stop_signal=self._spec.stop_signal.name)
        container.ports[f"{port}/tcp"] = (HOST, port)  # `with_bind_ports` would publish on every interface.
        try:
            self._container = container.start()
        except DockerException as error:
            container.stop()
            raise ServerError(
                f"Docker could not start {self._image}: {error}. Set PLANBUS_SERVERS=native to do without it."
            ) from error

    def _ask_to_stop(self) -> None:
        self._container.get_wrapped_container().stop(timeout=int(STOP_SECONDS))

    def _destroy(self) -> None:
        container, self._container = self._container, None
        if container is None:
            return
        from docker.errors import APIError

        wrapped = container.get_wrapped_container()
        with suppress(APIError):  # It may have ended already.
            wrapped.kill()
        with self.log.open("ab") as log:
            log.write(wrapped.logs())
        container.stop()
