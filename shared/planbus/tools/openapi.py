"""Turns each operation of an OpenAPI 3 or Swagger 2 document into a tool."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from planbus.errors import PlanbusError
from planbus.tools.importing import Imported
from planbus.tools.operations import Operation
from planbus.tools.references import References
from planbus.tools.schemas import Json

METHODS = ("get", "post", "put", "patch", "delete")


def from_openapi(document: Json, *, base_url: str | None = None, origin: Path | str | None = None) -> Imported:
    references, imported = References(document, origin if isinstance(origin, Path) else None), Imported()
    paths = document.get("paths")
    if not isinstance(paths, dict) or not paths:
        raise PlanbusError("this OpenAPI document has no `paths`, so it has no tool")
    # The document's author picks the title, so it must never spell a variable that is set for something else.
    title = re.findall(r"[A-Z][A-Z0-9]*", str(references.follow(document.get("info")).get("title", "")).upper())
    prefix = "_".join([*title[:2], "TOOLS"])
    for path, method in ((path, method) for path in paths if path.startswith("/") for method in METHODS):
        name = "_".join([method, *re.findall(r"\w+", path)])
        try:
            item = references.follow(paths[path])
            if method not in item:
                continue
            written = item[method]
            name = re.sub(r"[^\w.-]+", "_", str(written.get("operationId") or name))
            own = written.get("servers") or item.get("servers")
            start = base_url or _start(document, own, prefix, origin if isinstance(origin, str) else "")
            operation = Operation(references, method, start.rstrip("/"), path, prefix)
            operation.read([*item.get("parameters", ()), *written.get("parameters", ())], written, document)
            _authorize(operation, written.get("security", document.get("security")), document, references, prefix)
            imported.add(name, operation.entry(written))
        except PlanbusError as error:
            imported.leave_out(name, str(error))
        except (AttributeError, TypeError, LookupError, RecursionError) as error:
            imported.leave_out(name, f"it does not follow the OpenAPI specification ({type(error).__name__}: {error})")
    imported.notes = list(dict.fromkeys(imported.notes))
    return imported


def _start(document: Json, own: Any, prefix: str, origin: str) -> str:
    """The server's address, as the default of a variable. An operation with its own server keeps that."""
    if servers := own or document.get("servers"):
        url = servers[0]["url"]
        for name, variable in servers[0].get("variables", {}).items():
            url = url.replace(f"{{{name}}}", str(variable["default"]))
    elif host := document.get("host"):
        scheme = "https" if "https" in document.get("schemes", ["https"]) else "http"
        url = f"{scheme}://{host}{document.get('basePath', '')}"
    else:
        url = document.get("basePath", "/")
    url = urljoin(origin, url).rstrip("/").replace("{", "%7B").replace("}", "%7D")
    if not url.startswith(("http://", "https://")):
        return f"${{{prefix}_URL}}/{url.lstrip('./')}"
    return str(url) if own else f"${{{prefix}_URL:-{url}}}"


def _authorize(operation: Operation, choices: Any, document: Json, references: References, prefix: str) -> None:
    """By the first way that the operation lists. Each credential is a variable."""
    schemes = document.get("components", {}).get("securitySchemes") or document.get("securityDefinitions") or {}
    for name in choices[0] if choices else ():
        scheme = references.follow(schemes.get(name))
        if scheme.get("type") == "apiKey":
            operation.add_secret(scheme["in"], scheme["name"])
        elif "basic" in (scheme.get("type"), str(scheme.get("scheme")).lower()):
            operation.headers["Authorization"] = f"Basic ${{{prefix}_CREDENTIALS}}"
        elif scheme:
            operation.headers["Authorization"] = f"Bearer ${{{prefix}_TOKEN}}"
