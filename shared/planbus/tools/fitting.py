"""Adds to imported tools what their source does not say: which only read, what serves them, and what is bound."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from planbus.errors import PlanbusError
from planbus.tools.schemas import Json


@dataclass(frozen=True)
class Fitting:
    only: list[str]
    prefix: str
    headers: dict[str, str]
    reads: list[str]
    module: str | None
    bind: dict[str, str]
    """For a parameter, its field of the context."""

    def apply(self, tools: dict[str, Json]) -> dict[str, Json]:
        fitted = {self.prefix + name: self._fit(name, tools[name]) for name in tools if _matches(name, self.only)}
        # A misspelt name would leave the real parameter for a model to set.
        if fitted and (unused := set(self.bind).difference(*(entry.get("bind", ()) for entry in fitted.values()))):
            raise PlanbusError(f"none of these tools has a parameter {min(unused)!r} to bind")
        return fitted

    def _fit(self, name: str, entry: Json) -> Json:
        entry, parameters = dict(entry), (entry.get("parameters") or {}).get("properties", {})
        if _matches(name, self.reads):
            entry["effect"] = "read"
        if self.headers and "http" in entry:
            entry["http"] = entry["http"] | {"headers": entry["http"].get("headers", {}) | self.headers}
        if self.module and not entry.keys() & {"http", "mcp", "call"}:
            entry["call"] = self.module + ":" + re.sub(r"\W", "_", name)
        if bound := {
            key: f"context.{field.removeprefix('context.')}" for key, field in self.bind.items() if key in parameters
        }:
            entry["bind"] = entry.get("bind", {}) | bound
        return entry


def _matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
