"""Merchant review, with a scripted model."""

import asyncio
import json
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planbus import Step
from planbus.backend import backends_in, connect
from planbus.testing import ToolCall
from planbus_packs.onboarding.agents import check_credentials
from planbus_packs.onboarding.application import Owner, same_person
from tests.packs.harness import samples

SAMPLES = samples("onboarding", "model_samples.jsonl")
POTTERY = SAMPLES[0]


def answer(conclusion, *evidence, confidence=0.9, **output):
    return {"conclusion": conclusion, "confidence": confidence, "evidence": evidence, "output": output}


def script(request):
    asked = request.input
    if "new_results" in asked:
        before = asked.get("digest", {}).get("evidence", [])
        return answer("a digest", *before, *asked["new_results"])
    if "settled_conclusion" in asked:
        return answer(asked["settled_conclusion"], *asked.get("digest", {}).get("evidence", ()))
    words = json.dumps(asked["data"]).lower()
    if rule := asked.get("item"):
        is_broken = rule["id"] == "S2" and ("cures" in words or "insulin" in words)
        return answer("broken", "a quote") if is_broken else answer("kept")
    if not request.tool_replies:
        return ToolCall("list_categories")
    return answer("identified", categories=["home" if "mug" in words else "supplements"])


async def test_a_high_risk_merchant_is_digested_and_ticketed_on_kafka(on_kafka):
    async with on_kafka("onboarding", script) as system:
        low, high, disguised = await system.run_all(SAMPLES)
        tickets = {row["merchant_id"]: row for row in system.rows("onboarding", "SELECT * FROM tickets")}
    assert [view["conclusion"] for view in (low, high, disguised)] == ["approve", "manual_review", "manual_review"]
    assert set(tickets) == {"m-1002", "m-1010"}
    assert high["output"]["ticket_id"] == tickets["m-1002"]["ticket_id"]
    assert all("S2 is broken" in ticket["concerns"] and ticket["queue"] == "high_risk" for ticket in tickets.values())

    ran = {subtask["subtask_id"] for subtask in high["subtasks"]}
    assert len(low["subtasks"]) <= 10
    assert len(ran) > 20
    assert set(high["evidence"]) >= ran - {"owner", "read"}, "the final answer's digest has lost a subtask"
    finals = [request.input for request in system.requests if "settled_conclusion" in request.input]
    assert sorted(("digest" in final, "results" in final) for final in finals) == [(False, True), *[(True, False)] * 2]

    sent = json.dumps([request.body for request in system.requests], ensure_ascii=False)
    for context in (sample["context"] for sample in SAMPLES):
        private = [context["account_number"], *(owner[key] for owner in context["owners"] for key in ("name", "born"))]
        assert not [value for value in private if value in sent]


async def test_whatever_a_model_doubts_or_invents_goes_to_a_person(in_process):
    answers = {
        "unsure rule": ("item", answer("kept", confidence=0.5)),
        "unclear rule": ("item", answer("unclear")),
        "unsure category": ("category", answer("identified", confidence=0.5, categories=["home"])),
        "invented category": ("category", answer("identified", categories=["home", "crafts"])),
        "no category": ("category", answer("identified", categories=[])),
    }

    def doubtful(request):
        step, said = answers.get(request.input.get("data", {}).get("description"), (None, None))
        is_its_turn = "item" in request.input if step == "item" else step and request.tool_replies
        return said if is_its_turn else script(request)

    tasks = [
        POTTERY | {"task_id": name, "context": POTTERY["context"] | {"description": name, "merchant_id": name}}
        for name in answers
    ]
    async with in_process("onboarding", doubtful) as system:
        assert [view["conclusion"] for view in await system.run_all(tasks)] == ["manual_review"] * len(answers)
        assert len(system.rows("onboarding", "SELECT * FROM tickets")) == len(answers)


async def test_a_new_rule_applies_at_once_and_a_merchant_keeps_one_open_ticket(in_process):
    task = POTTERY | {"task_type": "quick_application"}
    async with in_process("onboarding") as system:
        assert (await system.run(task))["conclusion"] == "approve"
        for name, condition in (("X1", "monthly_volume < 100"), ("X2", "volume < 100")):
            with closing(connect(backends_in(system.space.settings.data) / "onboarding.sqlite")) as db:
                db.execute("INSERT INTO rules VALUES (?, 'home', 'Stay small.', ?, NULL)", (name, condition))
            assert (await system.run(task | {"task_id": name}))["output"]["ticket_id"] == 1
        (ticket,) = system.rows("onboarding", "SELECT * FROM tickets")
    assert ticket["concerns"].startswith("X1 is broken: Stay small.\nX2 cannot be tested")


LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("1980-02-30")
VALUES = LEAVES | st.lists(LEAVES | st.dictionaries(st.sampled_from(["name", "born", "share"]), LEAVES), max_size=2)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sampled_from([*POTTERY["context"], "permits"]), VALUES)
def test_a_faulty_field_is_named_and_never_raises(field, value):
    async def no_company(*_):
        return None

    step = Step("t", "s", 1, "", POTTERY["context"] | {field: value}, {}, caller=no_company)
    result = asyncio.run(check_credentials(step))
    assert result.conclusion == "cannot be checked"
    assert all(line.startswith((field, "registration_number: the register has no")) for line in result.evidence)


@pytest.mark.parametrize(
    ("name", "is_same"), [("C. A. Brandt", True), ("Cor\u200bvin Brandt", True), ("D. Brandt", False), ("C. A.", False)]
)
def test_initials_and_unseen_characters_hide_nobody(name, is_same):
    assert same_person(name, "Corvin Aldo Brandt") is is_same


@pytest.mark.parametrize("name", ["Y\u0430ra Stenmark", "---"])
def test_a_name_that_cannot_be_screened_is_refused(name):
    with pytest.raises(ValueError, match="one alphabet"):
        Owner(name=name, born="1990-01-01", share=100)
