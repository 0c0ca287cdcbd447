"""The published schemas agree with what planbus takes and sends."""

import jsonschema_rs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from planbus.contract import asyncapi, schemas
from planbus.core.pack import Pack
from planbus.pack.loading import load_pack
from planbus.submissions import RefusedTaskError, read_submission
from planbus_packs import STARTER, bundled
from tests.support.commands import planbus, planbus_json
from tests.support.engine import engine
from tests.support.packs import one_agent, step, task, write_pack

TASK, OUTCOME, PACK = (jsonschema_rs.validator_for(schemas.published(name)) for name in ("task", "outcome", "pack"))
VALUES = st.sampled_from(["", "a", "a" * 200, "a" * 201, 7, 1.5, True, None, [], {}, {"a": 1}])


@given(
    st.dictionaries(st.sampled_from(["task_id", "task_type", "goal", "context", "pack", "other"]), VALUES, max_size=2)
)
def test_the_task_schema_takes_what_intake_takes(changes):
    value = {"task_id": "t", "task_type": "job"} | changes
    try:
        taken = bool(read_submission(value))
    except RefusedTaskError:
        taken = False
    assert TASK.is_valid(value) == taken


@pytest.mark.parametrize("folder", [STARTER, *bundled().values()], ids=lambda folder: folder.name)
def test_the_pack_schema_takes_each_bundled_pack(folder):
    PACK.validate(YAML(typ="safe").load(folder / "pack.yaml"))


@pytest.mark.parametrize(
    ("sections", "valid"),
    [
        ({"agents": None, "description": 2024}, True),
        ({"tools": [{"type": "function", "function": {"name": "a"}}]}, True),
        ({"tools": {"a": {"http": {"method": "post", "url": "u"}, "input_schema": {}, "component": "card"}}}, True),
        ({"tools": {"a": {"component": {"type": "table", "fields": ["x", {"key": "y"}]}, "examples": None}}}, True),
        ({"agent": {}}, False),
        ({"agents": {"a": {"call": "agents.work"}}}, False),
        ({"agents": {"a": {"concurrency": 0}}}, False),
        ({"tools": {"a": {"effect": "reads"}}}, False),
        ({"tasks": {"a": {"playbook": [step("a") | {"depends_on": []}]}}}, False),
        ({"tasks": {"a": {"playbook": [{"subtask_id": "a"}]}}}, False),
    ],
)
def test_the_pack_schema_agrees_with_the_loader(sections, valid):
    pack = {"name": "p"} | sections
    assert PACK.is_valid(pack) == valid
    try:
        assert Pack.model_validate({key: value for key, value in pack.items() if value is not None})
    except ValueError:
        assert not valid
    else:
        assert valid


async def test_every_record_fits_its_topics_message(tmp_path):
    pack = one_agent({"call": "agents:a"})
    pack["tasks"]["held"] = {"approval": "always", "playbook": [step("a")]}
    folder = write_pack(tmp_path, pack, "def a(step):\n    return Result('carrier', 1)")
    async with engine(folder) as e:
        await e.run_all([task("done"), task("held", "held"), task("refused", "unknown")])
        assert not OUTCOME.is_valid(e.view("held"))
        await e.cancel("held")
        document = asyncapi.document(e.space.settings, [load_pack(folder).pack])
        seen = {name: await e.values(c["address"]) for name, c in document["channels"].items() if c["messages"]}
    assert {event["data"]["state"] for event in seen["results"]} == {"SUCCEEDED", "FAILED", "TERMINATED"}
    assert all(seen[name] for name in ("tasks", "facts", "history", "dead-letters", "work.agent.test.a"))
    for name, values in seen.items():
        payloads = [document["components"]["messages"][m]["payload"] for m in document["channels"][name]["messages"]]
        validator = jsonschema_rs.Draft7Validator({"oneOf": payloads})
        assert [value for value in values if not validator.is_valid(value)] == []
        assert not validator.is_valid({})


def test_the_command_prints_each_schema():
    assert planbus_json("schema", "outcome") == [schemas.published("outcome")]
    [document] = planbus_json("schema", "asyncapi", "disputes", env={"PLANBUS_SPACE": "shop"})
    assert document["channels"]["work.agent.disputes.logistics"]["address"] == "shop.work.agent.disputes.logistics"
    assert "only `planbus schema asyncapi`" in planbus("schema", "task", "disputes", status=1).stderr
