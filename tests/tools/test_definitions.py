"""Tools as people publish them, and as a model is shown them."""

import json
import re

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planbus.core.pack import Pack, Tool
from planbus.errors import ToolError
from planbus.pack.loading import PackError, load_pack
from planbus.tools.arguments import Signature
from planbus.tools.definitions import shown_names, tool_definitions
from planbus.tools.schemas import standard
from tests.support.packs import write_pack

names = st.lists(st.sampled_from(["send", "message", ".", "_", " ", "-", "查", "1", "x" * 60]), min_size=1, max_size=3)


@settings(derandomize=True, max_examples=200, database=None, deadline=None)
@given(st.sets(names.map("".join), max_size=30))
def test_names_reach_a_model_legal_and_distinct(own):
    shown = shown_names(own)
    assert len(set(shown.values())) == len(own)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in shown.values())
    assert all(shown[name] == name for name in own if re.fullmatch(r"[a-z_][a-z0-9_-]{0,63}", name))


DIALECTS = [
    ({"type": "float", "default": None}, {"type": "number"}),
    ({"type": "any"}, {}),
    ({"type": "tuple"}, {"type": "array", "items": {}}),
    (
        {"type": "array", "enum": ["a"], "items": {"type": "str"}},
        {"type": "array", "items": {"type": "string", "enum": ["a"]}},
    ),
    ({"type": "integer", "enum": ["1", "2"], "default": "3"}, {"type": "integer", "enum": [1, 2, 3], "default": 3}),
    ({"type": "String", "nullable": True}, {"type": ["string", "null"]}),
    ({"minimum": 0, "exclusiveMinimum": True}, {"exclusiveMinimum": 0}),
    ({"type": "dict", "default": {"type": "dict"}}, {"type": "object", "default": {"type": "dict"}}),
    (
        {"properties": {"type": {"type": "int", "required": True}}},
        {"properties": {"type": {"type": "integer"}}, "required": ["type"]},
    ),
]


@pytest.mark.parametrize(("written", "meant"), DIALECTS)
def test_each_dialect_of_schema_becomes_a_valid_one(written, meant):
    schema = standard({"type": "dict", "properties": {"a": written}})
    assert schema == {"type": "object", "properties": {"a": meant}}
    jsonschema.Draft202012Validator.check_schema(schema)


DEFINITION = {"name": "shop.find", "description": "Finds.", "parameters": {"type": "dict", "properties": {}}}


@pytest.mark.parametrize(
    "tools",
    [
        [{"id": "shop.find", **DEFINITION}],
        [{"type": "function", "function": DEFINITION | {"strict": True}}],
        [{"name": "shop.find", "description": "Finds.", "input_schema": DEFINITION["parameters"]}],
        {"shop.find": DEFINITION},
    ],
)
def test_definitions_load_as_they_are_pasted_before_they_have_a_back_end(tmp_path, tools):
    source = load_pack(write_pack(tmp_path, {"tools": tools}))
    assert source.pack.tools == {"shop.find": Tool(description="Finds.", parameters=DEFINITION["parameters"])}
    assert Pack.model_validate_json(source.pack.model_dump_json()) == source.pack
    assert "no back end" in source.warnings[0]


def test_the_model_sees_base_extension_and_examples_but_no_bound_argument():
    parameters = {"properties": {"account": {}, "day": {}}, "required": ["account", "day"]}
    tool = Tool(
        description="A.", extension="B.", examples=["C?"], parameters=parameters, bind={"account": "context.id"}
    )
    (shown,) = tool_definitions(Pack(name="p", tools={"t": tool}, agents={"a": {"tools": ["t"]}}), "a")
    assert shown["function"]["description"] == "A.\nB.\nExample requests:\n- C?"
    assert "account" not in json.dumps(shown)


def test_arguments_are_held_to_the_schema_and_a_null_leaves_an_optional_one_out():
    properties = {
        "id": {"type": "string"},
        "size": {"type": "integer", "enum": [1]},
        "note": {"type": ["string", "null"]},
    }
    signature = Signature("t", Tool(parameters={"properties": properties, "required": ["id"]}))
    assert signature.checked({"id": "1", "size": None, "note": None}, {}, from_model=True) == {"id": "1", "note": None}
    for arguments, problem in [
        ({"id": None}, "not of type"),
        ({}, "required"),
        ({"id": "1", "admin": 1}, "no argument"),
    ]:
        with pytest.raises(ToolError, match=problem):
            signature.checked(arguments, {}, from_model=True)


URL = {"url": "http://a.test/{id}"}
MISTAKES = {
    "no {argument} in the host": {"http": {"url": "http://{host}/a"}},
    "steers the request": {"http": URL | {"headers": {"Host": "{id}"}}},
    "neither a parameter nor bound; did you mean 'ids'": {"http": URL, "parameters": {"properties": {"ids": {}}}},
    "would be published": {"http": URL | {"query": {"api_key": "abc"}}},
    "put it in quotes": {"http": URL | {"query": {"a": {"id": None}}}},
    "not valid CEL": {"http": URL, "reply": {"success": "code = 0"}},
    "not a JMESPath": {"http": URL, "reply": {"data": "$.data"}},
    "give one of": {"http": URL, "call": "agents:agree"},
    "give either `url` or `command`": {"mcp": {}},
    "not a JSON Schema": {"parameters": {"properties": {"a": {"type": "text"}}}},
    "arguments have names": {"parameters": {"type": "string"}},
    "write context.FIELD": {"bind": {"id": "results.a"}},
    "add account to the agent's fields": {"bind": {"id": "context.account"}},
    "must bind the same": {"bind": {"id": "context.seen"}, "effect": "read", "fallback": "other"},
    "give the tool a `component`": {"returns": "component"},
    "did you mean 'title'": {"component": {"type": "table", "titel": "A"}},
}


@pytest.mark.parametrize("problem", MISTAKES)
def test_a_mistake_in_a_tool_is_reported_with_its_remedy(tmp_path, problem):
    agents = {"a": {"call": "agents:agree", "tools": ["t"], "fields": ["seen"]}}
    with pytest.raises(PackError, match=re.escape(problem)):
        load_pack(
            write_pack(tmp_path, {"agents": agents, "tools": {"t": MISTAKES[problem], "other": {"effect": "read"}}})
        )
