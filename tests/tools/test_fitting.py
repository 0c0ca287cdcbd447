"""What an import adds to bare function definitions, so that a playbook can call them."""

import pytest

from planbus.core import facts
from planbus.errors import PlanbusError
from planbus.pack.editing.outline import read
from planbus.tools.importing import read_definitions
from tests.support.commands import write_lines
from tests.support.engine import engine
from tests.support.packs import task, write_pack
from tests.tools.commands import tools

PARAMETERS = {"type": "object", "properties": {"user_id": {"type": "string"}, "order": {"type": "string"}}}
CODE = "def get_order(**given):\n    return given\n\norder_cancel = get_order\n"


@pytest.fixture
def definitions(tmp_path):
    write_pack(tmp_path, {}, CODE)
    return write_lines(
        tmp_path / "t.jsonl", [{"name": n, "parameters": PARAMETERS} for n in ("get_order", "order.cancel")]
    )


async def test_imported_definitions_run_as_steps_with_approval_before_the_write(tmp_path, definitions):
    options = ("--read", "get_*", "--call", "agents", "--bind", "user_id=user", "--as-agents")
    tools("import", tmp_path, definitions, *options)
    steps = [
        {"subtask_id": "get", "agent_type": "get_order", "input_data": {"order": "A1"}},
        {
            "subtask_id": "cancel",
            "agent_type": "order.cancel",
            "input_data": {"order": "{{results.get.output.data.order}}"},
            "dependencies": ["get"],
        },
    ]
    job = {"approval": "each_write", "playbook": [step | {"objective": "Call it."} for step in steps]}
    write_pack(tmp_path, read((tmp_path / "pack.yaml").read_text())[0] | {"tasks": {"job": job}}, CODE)
    async with engine(tmp_path) as e:
        (ticket,) = (await e.run(task(user="mei")))["tickets"]
        assert [call["name"] for call in e.calls()] == ["get_order"]
        assert (ticket["kind"], ticket["subtask_id"]) == ("write", "cancel")
        assert (await e.answer(facts.Approved))["output"]["data"] == {"order": "A1", "user_id": "mei"}


def test_a_binding_that_fits_no_tool_is_refused(tmp_path, definitions):
    with pytest.raises(PlanbusError, match="none of these tools has a parameter 'userid'"):
        tools("import", tmp_path, definitions, "--bind", "userid=user")


def test_a_key_of_another_system_costs_a_warning_and_not_the_tool():
    imported = read_definitions('{"tools": [{"name": "a", "annotations": {}}, {"name": "b", "annotations": {}}]}')
    assert (imported.tools, imported.notes) == ({"a": {}, "b": {}}, ["ignored the key 'annotations'"])
