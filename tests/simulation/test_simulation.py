from itertools import count

import pytest

from planbus.core.machine import jobs, people, planning, replies, scheduling
from tests.simulation.__main__ import simulate
from tests.simulation.checkers import ViolationError
from tests.simulation.checkers.reach import CAUSES

ANSWERS = {
    "plan": "approved rejected",
    "write": "approved rejected",
    "unknown_write": "applied retry rejected",
    "conflict": "answer rejected",
    "takeover": "answer retry skip plan approved rejected",
    "failure": "answer retry skip rejected",
}


def test_random_tasks_keep_the_guarantees_and_reach_every_kind_of_event():
    reached = simulate(2000)
    expected = {f"ticket: {kind} {answer}" for kind, answers in ANSWERS.items() for answer in answers.split()}
    expected |= {f"move: {cause}" for cause in CAUSES if not cause.startswith("kept")}  # that one takes a long run
    expected |= {"fault: restart", "fault: repeated Accepted", "fact: Cancelled", "command: Conclude with digest"}
    assert expected - reached.keys() == set()


def keep_any_finding(d, node, result):
    node.result = result
    d.task.undigested.append(node.id)


def count_only_usage(d, job, calls, account=replies._account):
    account(d, job, [call for call in calls if call.kind != "write"])


def ignore_cancel(d, state, reason, end=people.end):
    if not reason.startswith("cancelled"):
        end(d, state, reason)


@pytest.mark.parametrize(
    ("module", "name", "fault", "caught_as"),
    [
        (planning, "_why_approval", lambda d: "", "no approval"),
        (scheduling, "record", keep_any_finding, "never settled|agreed conclusion"),
        (replies, "_account", count_only_usage, "the writes"),
        (people, "end", ignore_cancel, "cancel"),
        (jobs, "crc32", lambda _, calls=count(): 397 * next(calls), "gives other output"),  # noqa: B008
        (jobs, "_may_see_item", lambda *_: True, "sees the fields"),
    ],
    ids=["approval skipped", "conflict unseen", "write forgotten", "cancel ignored", "hidden state", "field leaked"],
)
def test_a_planted_fault_is_caught(monkeypatch, module, name, fault, caught_as):
    monkeypatch.setattr(module, name, fault)
    with pytest.raises(ViolationError, match=caught_as):
        simulate(2000)
