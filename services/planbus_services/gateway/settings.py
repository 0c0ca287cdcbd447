"""Where the gateway listens, and its limits: `PLANBUS_GATEWAY_*` variables."""

import json
import socket
from pathlib import Path
from typing import Self

from pydantic import Field
from pydantic_settings import SettingsConfigDict, SettingsError

from planbus.errors import PlanbusError
from planbus.settings import Variables

PREFIX = "PLANBUS_GATEWAY_"
USUAL_PORT = 8700


class GatewaySettings(Variables):
    model_config = SettingsConfigDict(env_prefix=PREFIX)

    host: str = "127.0.0.1"
    port: int | None = Field(None, ge=0, le=65535)
    url: str | None = Field(None, pattern=r"^https?://[^/]+$")
    """Its address as browsers see it, where a proxy stands before it."""
    rate: float = Field(1000, gt=0)
    """Requests a second for each token, at each replica."""
    visitor_messages: float = Field(30, gt=0)
    """Messages a minute for each visitor, at each replica."""
    folders: dict[str, Path] = Field({})
    """The folder of each pack, by name."""
    fd: int | None = None
    """A listening socket, which the replicas under `planbus up` share."""

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return super().from_environment()
        except SettingsError:
            raise PlanbusError(f'{PREFIX}FOLDERS must be JSON, such as {{"disputes": "/packs/disputes"}}') from None

    def as_variables(self, *names: str) -> dict[str, str]:
        values = self.model_dump(mode="json", include=set(names))
        return {PREFIX + name.upper(): json.dumps(value) for name, value in values.items()}

    def listen(self, usual_port: int = USUAL_PORT) -> socket.socket:
        if self.fd is not None:
            return socket.socket(fileno=self.fd)
        port = usual_port if self.port is None else self.port
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            return socket.create_server((self.host, port), family=family, backlog=2048)
        except OSError as error:
            raise PlanbusError(
                f"cannot listen on {self.host}:{port}: {error}; set {PREFIX}PORT, which takes 0 for any free port"
            ) from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
