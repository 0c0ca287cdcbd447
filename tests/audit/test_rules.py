"""Histories that a faulty orchestrator might write: well signed, and against the rules."""

import pytest

from tests.audit.exports import SIGNER, differences, problems, rewritten


def of_type(story, kind, which=0):
    return [record for record in story if record["fact"]["type"] == kind][which]


def command_to(story, agent):
    return next(c for record in story for c in record.get("commands", ()) if c["to"] == f"agent.{agent}")


def call_of(story, kind):
    return next(c for record in story for c in record["fact"].get("calls", ()) if c["kind"] == kind)


def starts_at(kind, which=0):
    return lambda story: (
        of_type(story, kind, which).setdefault("commands", []).append(command_to(story, "reader") | {"id": "early"})
    )


def approves_the_plan_before_the_edit(story):
    ticket = of_type(story, "PlanChecked")["tickets"][0]
    of_type(story, "Approved")["fact"].update(ticket_id=ticket["ticket_id"], subject=ticket["subject"])


BREACHES = {
    "before any plan": ("approved", starts_at("Accepted"), "before a plan with it had passed validation"),
    "before validation": ("approved", starts_at("PlanProposed"), "before a plan with it had passed validation"),
    "before approval": ("approved", starts_at("PlanChecked"), "before its plan was approved"),
    "before an edit is validated": ("edited", starts_at("Edited"), "before a plan with it had passed validation"),
    "on an earlier plan's approval": ("edited", approves_the_plan_before_the_edit, "before its plan was approved"),
    "though the validator said no": (
        "approved",
        lambda story: of_type(story, "PlanChecked")["fact"].update(verdict={"approved": False}),
        "before a plan with it had passed validation",
    ),
    "on another subject's approval": (
        "approved",
        lambda story: of_type(story, "Approved")["fact"].update(subject="another"),
        "before its plan was approved",
    ),
    "by another agent": (
        "resolved",
        lambda story: command_to(story, "dissent").update(to="agent.payer"),
        "went to agent 'payer'",
    ),
    "with another's field": (
        "approved",
        lambda story: command_to(story, "reader")["fields"].append("card"),
        "given fields outside its list: card",
    ),
    "with another's tool": (
        "approved",
        lambda story: call_of(story, "read").update(name="refund"),
        "agent.reader called the tool 'refund'",
    ),
    "with a tool in the planner": (
        "approved",
        lambda story: call_of(story, "model").update(kind="read", name="track"),
        "planner called the tool 'track'",
    ),
    "with a write that nobody saw": (
        "paid",
        lambda story: call_of(story, "write").update(key="another"),
        "before a person had approved it",
    ),
    "with no command": (
        "approved",
        lambda story: of_type(story, "Finished")["fact"].update(turn=7),
        "which is not out",
    ),
}


@pytest.mark.parametrize("breach", BREACHES)
def test_work_that_ran_against_the_rules_is_reported_by_verify_and_by_replay(lines, breach):
    task_id, change, words = BREACHES[breach]
    altered = rewritten(lines, task_id, change, SIGNER)
    found = problems(altered)
    assert {(p.problem, p.task_id) for p in found} == {("rule", task_id)}
    assert words in found[0].detail
    if "tool" not in breach and "write" not in breach:  # the machine takes a worker's calls as they come
        assert [p.task_id for p in differences(altered)] == [task_id]


def test_replay_names_the_value_that_differs(lines):
    altered = rewritten(lines, "resolved", lambda story: story[-1]["outcome"].update(conclusion="carrier"), SIGNER)
    assert problems(altered) == []
    assert [p.detail for p in differences(altered)] == [
        'outcome.conclusion is "carrier", and the replay gives "seller"'
    ]
