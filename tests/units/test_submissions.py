import base64
import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planbus.dead_letters import decode_letter, letter_for
from planbus.submissions import RefusedTaskError, read_submission, unwrap
from planbus.trail.database import as_column, from_column
from planbus.web import seconds_in

TASK = {"task_id": "t", "task_type": "job", "context": {"n": 10**30}}
EVENT = {"specversion": "1.0", "type": "planbus.task.submitted"}


def record(value, headers=()):
    body = value if isinstance(value, bytes | None) else json.dumps(value).encode()
    return SimpleNamespace(value=body, headers=list(headers), topic="tasks", partition=0, offset=0)


@pytest.mark.parametrize(
    "value",
    [
        b"\xef\xbb\xbf" + json.dumps(TASK).encode(),
        EVENT | {"data": json.dumps(TASK)},
        EVENT | {"data_base64": base64.b64encode(json.dumps(TASK).encode()).decode()},
    ],
)
def test_other_spellings_of_a_task_read_the_same(value):
    assert read_submission(unwrap(record(value))).context == TASK["context"]


def nested(depth):
    return b'{"task_id": "t", "task_type": "job", "context": {"x": %b%b}}' % (b"[" * depth, b"]" * depth)


@pytest.mark.parametrize(
    ("value", "reason", "task_id"),
    [
        (None, "not valid JSON", None),
        ([TASK], "a task is a JSON object", None),
        (TASK | {"task_id": "x" * 201}, "1 to 200 characters", None),
        (TASK | {"task_id": True}, "task_id must be", None),
        (TASK | {"context": []}, "context", "t"),
        ({"task_id": 7}, "needs a task_type or a goal", "7"),
        (EVENT | {"type": "other", "data": TASK}, "must be planbus.task.submitted", None),
        (nested(70), "nests deeper", "t"),
        (nested(100_000), "not valid JSON", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_refusal_names_its_cause_and_keeps_a_usable_id(value, reason, task_id):
    with pytest.raises(RefusedTaskError, match=reason) as raised:
        read_submission(unwrap(record(value)))
    assert raised.value.task_id == task_id


@given(st.binary(), st.lists(st.tuples(st.sampled_from(["ce_type", "Authorization"]), st.none() | st.binary())))
def test_any_junk_is_refused_and_its_dead_letter_keeps_the_bytes_but_no_foreign_header(value, headers):
    with pytest.raises(RefusedTaskError):
        read_submission(unwrap(record(value, headers)))
    letter = decode_letter(letter_for(record(value, headers), "why"))
    assert (letter.value, "Authorization" in letter.headers) == (value, False)


@given(st.text("\0\ufffd0a"))
def test_any_task_id_survives_a_text_column(task_id):
    assert "\0" not in as_column(task_id)
    assert from_column(as_column(task_id)) == task_id


@pytest.mark.parametrize(
    ("text", "seconds"), [("2", 2), ("0.5", 0.5), ("", 0), ("soon", 0), ("Fri, 31 Dec 2100 23:59:59 GMT", 86_400)]
)
def test_retry_after_is_seconds_or_a_date(text, seconds):
    assert seconds_in(text) == seconds
