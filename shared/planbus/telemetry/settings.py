"""The `PLANBUS_*` variables that say how a service is watched. Traces take the standard `OTEL_*` ones."""

from typing import Literal, Self

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from planbus.errors import PlanbusError


class WatchSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PLANBUS_", env_ignore_empty=True)

    metrics: str | None = Field(None, pattern=r"^[\w.-]+:\d{1,5}$")
    stuck_seconds: float = Field(30, ge=1)
    log_format: Literal["json", "text"] | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            problem = error.errors()[0]
            raise PlanbusError(f"PLANBUS_{str(problem['loc'][0]).upper()}: {problem['msg']}") from None
