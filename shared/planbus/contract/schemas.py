"""JSON Schemas of a task, an outcome and a pack, drawn from the types that read and write them."""

from typing import Any

import msgspec
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from planbus import shapes
from planbus.core import limits
from planbus.core.pack import Pack
from planbus.core.plans import SubTask
from planbus.core.states import FAILED, SUCCEEDED, TERMINATED
from planbus.submissions import Submission

Json = dict[str, Any]

ENDINGS = (SUCCEEDED, FAILED, TERMINATED)


def published(subject: str) -> Json:
    schema = {"task": task, "outcome": outcome, "pack": pack}[subject]()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": f"A planbus {subject}"}


def task() -> Json:
    schema = of_struct(Submission)
    schema["properties"]["task_id"] = {"type": ["string", "integer"], "minLength": 1, "maxLength": limits.TASK_ID_CHARS}
    text = {"type": "string", "minLength": 1}
    return schema | {
        "description": f"Up to {limits.TASK_BYTES} bytes, nested up to {limits.NESTING} levels.",
        "additionalProperties": False,
        "anyOf": [{"required": [name], "properties": {name: text}} for name in ("task_type", "goal")],
    }


def outcome() -> Json:
    schema = TypeAdapter(shapes.Task).json_schema()
    fields = schema["properties"]
    del fields["tickets"], fields["plan_hash"]  # of a task that has not ended
    fields["state"] = {"enum": list(ENDINGS)}
    fields["retry_of"] = {"type": "string"}
    fields["unknown_writes"] = {"type": "array", "items": texts("subtask_id", "tool", "idempotency_key")}
    return _inlined(schema | {"description": "Later versions may add keys."})


def pack() -> Json:
    schema = Pack.model_json_schema(schema_generator=_AsWritten)
    del schema["properties"]["rehearsal"]  # only planbus itself sets it
    return schema | {"description": "The shape of pack.yaml. `planbus check` also checks that its parts fit together."}


def texts(*names: str, **others: Json) -> Json:
    """An object that must have all these keys. Those that come with no schema are text."""
    properties = {name: {"type": "string"} for name in names} | others
    return {"type": "object", "properties": properties, "required": list(properties)}


def of_struct(kind: type[msgspec.Struct]) -> Json:
    """Field by field, since msgspec cannot write out a default that is raw JSON."""
    fields = msgspec.structs.fields(kind)
    properties = {field.name: _inlined(msgspec.json.schema(field.type)) for field in fields}
    return {"type": "object", "properties": properties, "required": [f.name for f in fields if f.required]}


def _inlined(schema: Json) -> Json:
    """With no references, so that it can stand inside another document."""
    definitions = schema.pop("$defs", {})

    def resolved(node: Any) -> Any:
        if isinstance(node, list):
            return [resolved(item) for item in node]
        if not isinstance(node, dict):
            return node
        own = {key: resolved(value) for key, value in node.items() if key != "$ref"}
        return resolved(definitions[node["$ref"].rpartition("/")[2]]) | own if "$ref" in node else own

    return dict(resolved(schema))


class _AsWritten(GenerateJsonSchema):
    """What people may write, which is more than the fields' types say. An editor must not mark a valid pack."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> Json:
        return super().str_schema(schema) | ({} if "pattern" in schema else {"type": ["string", "number"]})

    def function_plain_schema(self, schema: core_schema.PlainValidatorFunctionSchema) -> Json:
        return of_struct(SubTask) | {"additionalProperties": False}

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> Json:
        inner = self.generate_inner(schema["schema"])
        match schema["schema"]["type"]:
            case "literal":  # a method, in either case
                return {"enum": [*inner["enum"], *(name.lower() for name in inner["enum"])]}
            case "dict":  # tools, which may be pasted as a list
                return {"anyOf": [inner, {"type": "array", "items": {"type": "object"}}]}
            case "model-fields":
                return inner
        return {"anyOf": [inner, {"type": "string"}]}  # a section, written as its main key's value

    def model_schema(self, schema: core_schema.ModelSchema) -> Json:
        found = super().model_schema(schema)
        fields = found["properties"]
        if schema["cls"].__name__ == "Tool":  # the keys of a model provider's own definition
            fields |= {name: {} for name in ("id", "name", "strict", "input_schema", "inputSchema")}
        if schema["cls"].__name__ in ("Pack", "Tool"):  # these take an empty key as one left out
            for name in fields.keys() - found.get("required", ()):
                fields[name] = {"anyOf": [fields[name], {"type": "null"}]}
        return found
