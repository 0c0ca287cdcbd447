"""A revision names environment variables. Only the process that needs a value reads it, and it goes no further."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from planbus.core.codec import encode
from planbus.core.pack import Pack, Tool
from planbus.errors import PlanbusError

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")
SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH", re.IGNORECASE)


def expand(text: str) -> str:
    """Fill in each `${NAME}` or `${NAME:-default}`."""

    def value(match: re.Match[str]) -> str:
        found = os.environ.get(match[1]) or match[2]
        if found is None:
            raise PlanbusError(f"the environment variable {match[1]} is not set")
        return found

    return VARIABLE.sub(value, text)


def values_of(names: Iterable[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def variables(*texts: str | None) -> set[str]:
    return {match[1] for text in texts for match in VARIABLE.finditer(text or "")}


def credentials(tool: Tool) -> set[str]:
    """The variables that only this tool's own agents may hold, and whose values are scrubbed."""
    if tool.server is None:
        return set(tool.env)
    by_name = {name for name in addresses(tool) if SECRET_NAME.search(name)}
    return set(tool.env) | variables(*tool.server.headers.values()) | by_name


def addresses(tool: Tool) -> set[str]:
    """The variables in its URL, query, body or command."""
    return variables(*texts_in(tool.server.model_dump(exclude={"headers"}))) if tool.server else set()


def texts_in(template: Any) -> Iterator[str]:
    """The texts of a JSON value that are filled in. Its keys never are."""
    if isinstance(template, str):
        yield template
    elif isinstance(template, dict | list):
        for child in template.values() if isinstance(template, dict) else template:
            yield from texts_in(child)


class Scrubber:
    """Replaces secrets with their names, wherever a server or an exception has echoed one."""

    SHORTEST_IN_ERRORS = 6
    SHORTEST_IN_DATA = 12  # anything shorter is too likely to be an ordinary word

    def __init__(self, pack: Pack) -> None:
        names = {model.api_key_env for model in pack.models.values()}.union(*map(credentials, pack.tools.values()))
        names |= {name for name in os.environ if SECRET_NAME.search(name) and not os.environ[name].startswith("/")}
        found = sorted(((os.environ.get(name, ""), f"${{{name}}}") for name in names), key=lambda pair: -len(pair[0]))
        self._text = [
            (spelling, name)
            for secret, name in found
            if len(secret) >= self.SHORTEST_IN_ERRORS
            for spelling in dict.fromkeys((secret, json.dumps(secret)[1:-1], quote(secret, safe="")))
        ]
        self._json = [
            (encode(secret)[1:-1], name.encode())
            for secret, name in found
            if len(secret) >= self.SHORTEST_IN_DATA and not secret.isdigit()
        ]

    def text(self, text: str) -> str:
        for secret, name in self._text:
            text = text.replace(secret, name)
        return text.encode(errors="replace").decode()

    def json(self, body: bytes) -> bytes:
        for secret, name in self._json:
            body = body.replace(secret, name)
        return body
