"""An import names variables of its own making. An editor cannot set those, nor use them."""

import re
from collections.abc import Collection, Mapping

from planbus.environment import variables
from planbus.pack.editing.reaches import host_of
from planbus.tools.importing import Imported

_DEFAULT = re.compile(r"^\$\{\w+:-([^}]*)\}")


def without_own_variables(imported: Imported, allowed: Mapping[str, Collection[str]]) -> Imported:
    """`allowed` gives each host's secrets. The server is written out, and other secrets are left for the editor."""
    tools, left_out = dict(imported.tools), set[str]()
    for name, tool in imported.tools.items():
        if http := tool.get("http"):
            http = http | {"url": _DEFAULT.sub(r"\1", http["url"])}
            usable = allowed.get(host_of(http["url"]), ())
            for part in http.keys() & {"headers", "query"}:
                unusable = {key for key, value in http[part].items() if variables(str(value)).difference(usable)}
                http[part] = {key: value for key, value in http[part].items() if key not in unusable}
                left_out |= unusable
            tools[name] = tool | {"http": http}
    notes = [
        f"{key} was left out: set it under the back end, with a secret that is allowed" for key in sorted(left_out)
    ]
    return Imported(tools, notes + imported.notes)
