"""What an editor may put in a pack: what the operator's own revision reaches, and what a setting adds."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_settings import BaseSettings, SettingsConfigDict

from planbus.core.pack import Pack
from planbus.errors import PlanbusError
from planbus.pack.checks import Problem
from planbus.pack.editing.reaches import Reach, back_end, host_of, reaches

SETTING = "PLANBUS_EDITOR_ALLOW"
_GRANT = re.compile(r"(https?://[^/?#={}$@]+|\$\{\w+\})/?(?:=([A-Za-z_]\w*(?:\+[A-Za-z_]\w*)*))?")


class EditorSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PLANBUS_")

    editor_allow: str = ""

    def grants(self) -> set[Reach]:
        """A secret that the setting pairs with a host may go anywhere in a request to it."""
        found: set[Reach] = set()
        for entry in self.editor_allow.replace(",", " ").split():
            if entry.startswith("local:"):
                found.add(Reach("local", entry.removeprefix("local:")))
            elif match := _GRANT.fullmatch(entry):
                for secret in ("", *(match[2] or "").split("+")):
                    found |= {Reach("model", host_of(match[1]), secret), Reach("tool", host_of(match[1]), secret)}
            else:
                raise PlanbusError(
                    f"{SETTING}: write each entry as https://HOST, https://HOST=VARIABLE+VARIABLE or local:MODEL, "
                    "with no path"
                )
        return found


class Allowance:
    def __init__(self, own: Pack | None, neighbours: Iterable[Pack] = (), grants: Iterable[Reach] = ()) -> None:
        """Models are the whole space's, as one planner serves it. A tool's secret belongs to its own pack."""
        self.reaches = {*grants, *(reach for _, reach in (reaches(own) if own else ()))}
        self.reaches |= {reach for pack in neighbours for _, reach in reaches(pack) if reach.kind in ("model", "local")}
        effects = {(back_end(name, tool), tool.effect) for name, tool in (own.tools.items() if own else ())}
        self._writes = {end for end, _ in effects if (end, "read") not in effects and any(end)}

    def refusals(self, pack: Pack) -> Iterator[Problem]:
        for key, reach in reaches(pack):
            if reach in self.reaches or (reach.secret and reach._replace(place="") in self.reaches):
                continue
            is_new_host = reach.kind in ("model", "tool") and Reach(reach.kind, reach.target) not in self.reaches
            if not (reach.secret and is_new_host):  # the host has its own refusal
                yield key, self._explain(reach)
        for name, tool in pack.tools.items():
            if tool.effect == "read" and back_end(name, tool) in self._writes:
                yield ("tools", name, "effect"), "the operator declared this a write, which a test run must not make"

    def _explain(self, reach: Reach) -> str:
        choices = f"choose from: {known}, or " if (known := ", ".join(self._targets(reach.kind))) else ""
        if reach.secret:
            return f"the operator has not allowed {reach.secret} to go to {reach.target} here; see {SETTING}"
        if reach.kind in ("model", "tool", "local"):
            return f"the operator has not allowed {reach.target!r}; {choices}ask for it to be added to {SETTING}"
        if reach.kind in ("function", "tool function"):
            return f"{reach.target} is not a function that this pack ships; {choices}ask the operator to add it"
        return "only the operator can set this, in the pack's own file"

    def _targets(self, kind: str) -> list[str]:
        return sorted({reach.target for reach in self.reaches if reach.kind == kind})

    def choices(self) -> dict[str, Any]:
        """What a form can offer: names, and never a secret's value."""

        def hosts(kind: str, *places: str) -> dict[str, list[str]]:
            usable = [r for r in self.reaches if r.kind == kind and r.secret and (not places or r.place in places)]
            return {host: sorted({r.secret for r in usable if r.target == host}) for host in self._targets(kind)}

        return {
            "model_hosts": hosts("model", "key", ""),
            "tool_hosts": hosts("tool"),
            "functions": self._targets("function"),
            "tool_functions": self._targets("tool function"),
            "local": self._targets("local"),
        }
