"""A sensitive field's value reaches agents, the outcome and the export, and no view or log."""

import json
import sqlite3
from contextlib import closing

import pytest
from msgspec import Raw

from planbus.audit.masking import HIDDEN, Mask
from planbus.core.codec import encode
from planbus.core.limits import clip
from planbus.core.pack import Pack
from tests.audit import scenario
from tests.audit.scenario import CARD
from tests.support.commands import planbus, write_lines
from tests.support.inline import cli
from tests.support.packs import task, write_pack

VIEWS = [
    "tasks", "tasks --json",
    "show failed", "show failed --json", "show failed --history", "show paid", "show paid --json",
    "show approved --history --json", "show waiting", "show waiting --plan", "show paused", "show torn --json",
    "why failed", "why paused", "why paused --json", "why torn",
]  # fmt: skip


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_hides_the_value_unless_it_is_asked_for(data, view):
    hidden = cli(*view.split(), "--data", data).stdout
    assert CARD[:9] not in hidden
    assert HIDDEN[:5] in hidden
    assert CARD[:9] in cli(*view.split(), "--data", data, "--reveal").stdout


def test_the_export_and_the_outcome_topic_keep_it(data, lines):
    with closing(sqlite3.connect(data / "bus.sqlite")) as db:
        outcomes = [value for (value,) in db.execute("SELECT value FROM records WHERE topic = 'default.results'")]
    for kept in (b"".join(outcomes), b"".join(lines)):
        assert CARD.encode() in kept
        assert HIDDEN.encode() not in kept


def test_a_run_neither_prints_nor_logs_it(tmp_path):
    pack = write_pack(tmp_path, scenario.pack("http://127.0.0.1:1"), scenario.CODE)
    tasks = [task(kind, kind, card=CARD) for kind in ("failing", "guarded", "unknown")]
    file = write_lines(tmp_path / "tasks.jsonl", tasks)
    done = planbus("run", pack, file, "--data", tmp_path / "data", status=1, env={"PLANBUS_DEBUG": 1})
    assert f"cannot charge {HIDDEN}" in done.stdout
    assert "refused default.tasks" in done.stderr
    assert CARD not in done.stdout + done.stderr


def mask(value):
    return Mask([Pack(name="p", sensitive=["secret"])], {"secret": Raw(encode(value)), "plain": Raw(b'"A17"')})


@pytest.mark.parametrize(
    ("value", "text", "shown"),
    [
        ("Zoë O'Neil", "ask ZOË O'NEIL about A17", "ask * about A17"),
        ('Zoë "Z"', json.dumps({"a": 'Zoë "Z"'}), '{"a": "*"}'),
        ("a@b.example", "GET /users/a%40b.example", "GET /users/*"),
        ({"street": "1 High St", "phones": [5550101]}, "1 High St, tel5550101", "*, tel*"),
        (42, "aged 42, order 1425", "aged *, order 1425"),
        ("张伟", "请联系张伟先生", "请联系*先生"),
        ("a long and private claim", clip("said: a long and private claim", 20), "said: *…"),
        ("0000-1234", "00000000-1…", "0000*…"),
        ("İSTANBUL ΟΔΟΣΑ 5", "İİ İSTANBUL ΟΔΟΣ…", "İİ *…"),
        (["", None, True], "True as it was", "True as it was"),
    ],
)
def test_a_value_is_hidden_however_a_text_spells_it(value, text, shown):
    assert mask(value).text(text) == shown.replace("*", HIDDEN)


def test_in_data_it_is_hidden_by_key_and_by_value_and_the_views_own_numbers_stay():
    view = {"task_id": "1", "attempts": 1, "output": {"secret": {"new": "x"}, "copy": [1, 2], "1": "y", "name": "1"}}
    assert mask(1).over(view) == view | {"output": {"secret": HIDDEN, "copy": [HIDDEN, 2], HIDDEN: "y", "name": HIDDEN}}


def test_a_finding_is_masked_whatever_its_subtask_is_called():
    assert mask("4111").over({"findings": {"name": {"evidence": ["4111"]}}})["findings"]["name"]["evidence"] == [HIDDEN]
