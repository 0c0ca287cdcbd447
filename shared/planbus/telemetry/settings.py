"""The `PLANBUS_*` variables that say how a service is watched. Traces take the standard `OTEL_*` ones."""

from typing import Literal

from pydantic import Field

from planbus.settings import Variables


class WatchSettings(Variables):
    metrics: str | None = Field(None, pattern=r"^[\w.-]+:\d{1,5}$")
    stuck_seconds: float = Field(30, ge=1)
    log_format: Literal["json", "text"] | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
