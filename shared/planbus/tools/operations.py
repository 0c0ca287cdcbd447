"""One OpenAPI operation as a tool: a flat set of arguments for the model, and each one's place in the request."""

import re
from typing import Any
from urllib.parse import quote

from planbus.core.limits import clip
from planbus.errors import PlanbusError
from planbus.tools.references import References
from planbus.tools.requests import CONTENT_TYPES, ROUTING_HEADER
from planbus.tools.schemas import Json, standard

DESCRIPTION_CHARS = 1000
SEPARATORS = {"form": ",", "simple": ",", "spaceDelimited": " ", "pipeDelimited": "|"}
SWAGGER_SEPARATORS = {"csv": ",", "ssv": " ", "tsv": "\t", "pipes": "|"}
_CREDENTIAL = re.compile(r"authorization|(api|app|access|auth|private|client)[-_]?(key|token|secret)$", re.IGNORECASE)
_NOT_SCHEMA = ("name", "in", "required", "collectionFormat", "allowEmptyValue")


class Operation:
    def __init__(self, references: References, method: str, start: str, path: str, prefix: str) -> None:
        self._references, self._method, self._start, self._prefix = references, method.upper(), start, prefix
        self._path = path.partition("#")[0]
        self._properties: Json = {}
        self._required: list[str] = []
        self._in_path: dict[str, str] = {}
        self._query: Json = {}
        self._join: dict[str, str] = {}
        self._body: Any = None
        self._encoding = "json"
        self._idempotent = False
        self.headers: dict[str, str] = {}

    def read(self, parameters: list[Any], written: Json, document: Json) -> None:
        followed = map(self._references.follow, parameters)
        declared = {(parameter["in"], parameter["name"]): parameter for parameter in followed}
        for name in re.findall(r"\{([^{}]+)\}", self._path):
            self._parameter({"in": "path", "name": name} | declared.get(("path", name), {}) | {"required": True})
        for (place, _), parameter in declared.items():
            if place in ("query", "header"):
                self._parameter(parameter)
            elif place == "cookie" and parameter.get("required"):
                self.add_secret(place, parameter["name"])
        if body := self._references.follow(written.get("requestBody")) or _swagger_body(declared, written, document):
            self._read_body(body)

    def entry(self, written: Json) -> Json:
        # Only slots are left with braces, so that the document cannot name a variable of the environment.
        parts = re.split(r"\{([^{}]+)\}", self._path)
        path = "".join(self._in_path[p] if i % 2 else quote(p, safe="%/:?=&@,;") for i, p in enumerate(parts))
        http = {"headers": self.headers, "query": self._query, "body": self._body, "join": self._join}
        texts = dict.fromkeys(str(written.get(key) or "").strip() for key in ("summary", "description"))
        required = {"required": self._required} if self._required else {}
        return {
            "description": clip("\n".join(filter(None, texts)), DESCRIPTION_CHARS) or f"{self._method} {self._path}",
            "parameters": standard({"properties": self._properties, **required}),
            "effect": "read" if self._method == "GET" else "write",
            **({"idempotent": True} if self._idempotent else {}),
            "http": {"method": self._method, "url": self._start + path}
            | {key: value for key, value in http.items() if value}
            | ({"encoding": "form"} if self._encoding == "form" else {}),
        }

    def add_secret(self, place: str, name: str) -> None:
        words = re.sub(r"\W+", "_", name.upper(), flags=re.ASCII).removeprefix("X_")
        variable = f"${{{self._prefix}_{words if re.search('KEY|TOKEN|SECRET|AUTH', words) else words + '_KEY'}}}"
        if place == "cookie":
            self.headers["Cookie"] = "; ".join(filter(None, [self.headers.get("Cookie"), f"{quote(name)}={variable}"]))
        else:
            (self.headers if place == "header" else self._query)[name] = variable

    def _argument(self, name: str, schema: Json, required: Any) -> str:
        """Declares an argument, and gives its slot."""
        free = re.sub(r"[^\w.-]+", "_", name).strip("_") or "value"
        while free in self._properties:
            free += "_"
        self._properties[free] = schema
        self._required += [free] if required else []
        return f"{{{free}}}"

    def _parameter(self, parameter: Json) -> None:
        name, place, required = parameter["name"], parameter["in"], parameter.get("required")
        if place == "header" and name.lower() == "idempotency-key":
            self._idempotent = True
        elif place != "path" and _CREDENTIAL.search(name):
            self.add_secret(place, name)
        elif place == "header" and (ROUTING_HEADER.fullmatch(name) or name.lower() in ("accept", "content-type")):
            return
        elif place == "query" and "content" not in parameter and "properties" in (whole := self._schema(parameter)):
            for key, child in whole["properties"].items():
                spelt = f"{name}[{key}]" if parameter.get("style") == "deepObject" else key
                self._query[spelt] = self._argument(spelt, child, required and key in whole.get("required", ()))
        elif place != "path" or name not in self._in_path:
            schema = self._schema(parameter)
            slot = self._argument(name, schema, required)
            {"path": self._in_path, "query": self._query, "header": self.headers}[place][name] = slot
            if schema.get("type") == "array" and (separator := _separator(parameter)):
                self._join[slot[1:-1]] = separator

    def _schema(self, parameter: Json) -> Json:
        holder = next(iter(parameter.get("content", {}).values()), parameter)
        schema = self._references.schema(holder.get("schema") or _swagger_schema(parameter))
        return schema | ({"description": parameter["description"]} if parameter.get("description") else {})

    def _read_body(self, body: Json) -> None:
        content = {kind.partition(";")[0].lower(): media for kind, media in body.get("content", {}).items()}
        usable = [*(k for k in content if k.endswith(("json", "*"))), *(k for k in content if "urlencoded" in k)]
        if not usable:
            if content:
                raise PlanbusError(f"its body is {next(iter(content))}, and a tool sends JSON or a form")
            return
        kind = "application/json" if "application/json" in usable else usable[0]
        self._encoding = "form" if "urlencoded" in kind else "json"
        if kind not in CONTENT_TYPES.values() and "*" not in kind:
            self.headers["Content-Type"] = quote(kind, safe="/+")
        schema = self._references.schema((content[kind] or {}).get("schema"))
        if schema.get("properties") and not any(map(schema.get, ("oneOf", "anyOf", "additionalProperties"))):
            needed = schema.get("required", ())
            self._body = {key: self._argument(key, s, key in needed) for key, s in schema["properties"].items()}
        else:
            self._body = self._argument("body", schema, body.get("required"))


def _separator(parameter: Json) -> str | None:
    """What joins a list's items. None if the parameter is repeated for each."""
    if "type" in parameter:
        return SWAGGER_SEPARATORS.get(parameter.get("collectionFormat", "csv"))
    if parameter["in"] != "query":
        return ","
    style = parameter.get("style", "form")
    return None if parameter.get("explode", style == "form") else SEPARATORS.get(style)


def _swagger_schema(parameter: Json) -> Json:
    """Swagger 2 writes a schema's keys on the parameter itself."""
    return {k: v for k, v in parameter.items() if k not in _NOT_SCHEMA} if "type" in parameter else {"type": "string"}


def _swagger_body(declared: dict[tuple[str, str], Json], written: Json, document: Json) -> Json:
    fields = {name: parameter for (place, name), parameter in declared.items() if place == "formData"}
    if not fields:
        body = next((parameter for (place, _), parameter in declared.items() if place == "body"), None)
        return {"required": body.get("required"), "content": {"application/json": body}} if body else {}
    schema = {
        "properties": {name: _swagger_schema(parameter) for name, parameter in fields.items()},
        "required": [name for name, parameter in fields.items() if parameter.get("required")],
    }
    kinds = written.get("consumes") or document.get("consumes") or ()
    is_multipart = "multipart/form-data" in kinds and CONTENT_TYPES["form"] not in kinds
    return {"content": {"multipart/form-data" if is_multipart else CONTENT_TYPES["form"]: {"schema": schema}}}
