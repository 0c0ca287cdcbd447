"""Parameter schemas. Published ones come in several dialects, and all are read as JSON Schema 2020-12."""

from contextlib import suppress
from typing import Any

import jsonschema_rs

from planbus.core.codec import Unreadable, decode, encode

Json = dict[str, Any]

TYPES = {
    **dict.fromkeys(("dict", "map", "hashmap"), "object"),
    **dict.fromkeys(("list", "tuple", "set", "arraylist"), "array"),
    **dict.fromkeys(("float", "double", "decimal"), "number"),
    **dict.fromkeys(("int", "long"), "integer"),
    **dict.fromkeys(("str", "char", "file"), "string"),
    "bool": "boolean",
    "none": "null",
}
_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str, "integer": int, "number": (int, float), "boolean": bool, "array": list, "object": dict,
    "null": type(None),
}  # fmt: skip
_ONE = ("items", "additionalProperties", "not", "contains", "propertyNames", "if", "then", "else")
_SEVERAL = ("allOf", "anyOf", "oneOf", "prefixItems")
_NAMED = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")


def standard(parameters: Json) -> Json:
    """A tool's parameters as a schema that validators and model servers take."""
    schema: Json = {"type": "object", **_standard(decode(encode(parameters)))}  # YAML has dates, and JSON has not
    if "properties" not in schema and not schema.keys() & {"$ref", *_SEVERAL}:
        schema = {"additionalProperties": True, **schema, "properties": {}}
    return schema


def validator_for(schema: Json) -> Any:
    def offline(uri: str) -> Any:
        raise ValueError(f"a schema cannot refer to {uri}")

    return jsonschema_rs.validator_for(schema, retriever=offline)


def is_closed(schema: Json) -> bool:
    """Whether `properties` names every argument that the tool takes."""
    return not schema.keys() & {"additionalProperties", "patternProperties", "$ref", *_SEVERAL}


def without(schema: Json, names: set[str]) -> Json:
    rest = dict(schema)
    if "properties" in rest:
        rest["properties"] = {name: value for name, value in rest["properties"].items() if name not in names}
    if "required" in rest:
        rest["required"] = [name for name in rest["required"] if name not in names]
    return rest


def map_children(schema: Json, change: Any) -> Json:
    """The schema with `change` applied to each schema directly inside it. Defaults and examples are only data."""
    changed = dict(schema)
    for key, value in schema.items():
        if key in _NAMED and isinstance(value, dict):
            changed[key] = {name: change(child) for name, child in value.items()}
        elif key in (*_SEVERAL, "items") and isinstance(value, list):
            changed[key] = [change(child) for child in value]
        elif key in _ONE:
            changed[key] = change(value)
    return changed


def _standard(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    schema = map_children(given, _standard)
    schema.pop("$schema", None)
    if isinstance(schema.get("items"), list):
        schema["prefixItems"], schema["items"] = schema["items"], schema.pop("additionalItems", {})
    for bound in ("minimum", "maximum"):
        exclusive = f"exclusive{bound.title()}"
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    _lift_required(given, schema)
    _mend_values(schema, _mend_type(schema))
    return schema


def _lift_required(given: Json, schema: Json) -> None:
    """Some write `required: true` on a property."""
    if isinstance(schema.get("required"), bool):
        del schema["required"]
    properties = given["properties"] if isinstance(given.get("properties"), dict) else {}
    marked = [name for name, child in properties.items() if isinstance(child, dict) and child.get("required") is True]
    if marked and isinstance(listed := schema.get("required", []), list):
        schema["required"] = listed + [name for name in marked if name not in listed]


def _mend_type(schema: Json) -> list[str]:
    written, nullable = schema.get("type", []), schema.pop("nullable", False)
    names = [
        "null" if name is None else str(name).lower() for name in (written if type(written) is list else [written])
    ]
    if not names or "any" in names or "" in names:
        schema.pop("type", None)
        return []
    types = list(dict.fromkeys([TYPES.get(name, name) for name in names] + ["null"] * bool(nullable)))
    schema["type"] = types if len(types) > 1 else types[0]
    if "array" in types:
        schema.setdefault("items", {})  # OpenAI refuses an array without it
    return types


def _mend_values(schema: Json, types: list[str]) -> None:
    choices = schema.get("enum")
    if isinstance(choices, list):
        if "array" in types and isinstance(schema["items"], dict) and not any(type(c) is list for c in choices):
            schema["items"] = _standard({"enum": schema.pop("enum"), **schema["items"]})  # it meant the elements
        else:
            schema["enum"] = [_as_type(choice, types) for choice in choices]
    # Models copy a default, so its own schema must take it.
    if "default" in schema:
        default = schema["default"] = _as_type(schema["default"], types)
        if not _fits(default, types):
            del schema["default"]
        elif isinstance(schema.get("enum"), list) and default not in schema["enum"]:
            schema["enum"] = [*schema["enum"], default]


def _fits(value: Any, types: list[str]) -> bool:
    if isinstance(value, bool):
        return not types or "boolean" in types
    return not types or any(isinstance(value, _PYTHON_TYPES.get(name, ())) for name in types)


def _as_type(value: Any, types: list[str]) -> Any:
    """A choice such as "1" for an integer, or 1 for a string, could never be passed as it is written."""
    if value is None or _fits(value, types):
        return value
    if "string" in types and isinstance(value, int | float):
        return encode(value).decode()
    with suppress(*Unreadable):
        if isinstance(value, str) and _fits(read := decode(value), types):
            return read
    return value
