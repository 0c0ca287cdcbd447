"""Complaints reach their owners, and only sourced answers and real findings reach a ticket."""

import asyncio

import pytest

from planbus import Hit, Result, Step
from planbus.core import facts
from planbus.knowledge.files import Source
from planbus.knowledge.library import Library
from planbus.testing import ToolCall
from planbus_packs import bundled
from planbus_packs.complaints import routing
from tests.packs.harness import samples

TICKETS = "SELECT complaint, owner, routed_by, body FROM tickets LEFT JOIN comments USING (ticket)"


def complain(task_id, text, kind="quick_complaint"):
    return {"task_id": task_id, "task_type": kind, "context": {"complaint": text}}


def said(text="", reason=""):
    return {"conclusion": "done", "confidence": 0.9, "reason": reason, "output": {"text": text}}


ANSWERS = {
    "Where can I download an invoice?": said("It is under Settings [1]."),
    "Why has my monthly fee gone up?": said("Because of inflation."),
    "My payout has not reached my bank, its number is 7733": ToolCall("trace_payout", {"payout": "PO-7733"}),
    "My payout is on hold": said("The payout was stolen.", "Ask for its number."),
}


async def test_each_kind_of_complaint_is_filed_with_what_can_be_shown(on_kafka):
    complaints = [*ANSWERS, "The agent was rude", "Do you sponsor football clubs?"]
    async with on_kafka("complaints", lambda request: ANSWERS[request.input["data"]["complaint"]]) as system:
        ended = await system.run_all([complain(f"t{n}", text, "complaint") for n, text in enumerate(complaints)])
        assert sorted(task["state"] for task in ended) == ["SUCCEEDED"] * 5 + ["WAITING_APPROVAL"]
        assert len(system.rows("complaints", TICKETS)) == 5
        await system.answer(facts.Resolved, "t5", how="answer", result=Result("service", 1))
        tickets = {row.pop("complaint"): tuple(row.values()) for row in system.rows("complaints", TICKETS)}
    assert [tickets[text] for text in complaints] == [
        ("billing-team", "vote", "It is under Settings [1].\n[1] billing.md: Billing > Download an invoice"),
        ("billing-team", "vote", "The help pages hold no answer to this."),
        (
            "payouts-on-call",
            "vote",
            "Payout trace: payout PO-7733; amount 9200.00 EUR; state held; "
            "cause the identity check has not been finished",
        ),
        ("payouts-on-call", "vote", "No diagnostic gave a finding.\nAsk for its number."),
        ("support-leads", "vote", None),
        ("support-leads", "person", None),
    ]
    assert len(system.requests) == len(ANSWERS)


async def test_what_a_person_routed_is_routed_alone_once_it_is_added(in_process, tmp_path):
    async with in_process("complaints") as system:
        waiting = await system.run(complain("first", "Do you sponsor football clubs?"))
        await system.answer(facts.Resolved, "first", how="answer", result=Result("service", 1))
        await system.run(complain("by vote", "The agent was rude"))
        categories = {row["category"] for row in system.rows("complaints", "SELECT category FROM categories")}
        labels = {ticket["label"] for ticket in samples("complaints", "past_tickets.jsonl")}
        assert set(waiting["tickets"][0]["conclusions"]) == categories == labels
        (lesson,) = system.rows("complaints", "SELECT line FROM lessons")
        (tmp_path / "lessons.jsonl").write_text(lesson["line"])
        async with Library(system.space.settings) as library:
            base = library.base(system.pack, bundled()["complaints"], "past_tickets")
            await base.add([Source("lessons.jsonl", tmp_path / "lessons.jsonl")])
        async with asyncio.timeout(30):  # a running agent looks for changes now and then
            number = 0
            while (task := await system.run(complain(f"t{number}", "Would you sponsor our club?"))).get("tickets"):
                number += 1
    assert task["conclusion"] == "service"


async def test_with_no_model_a_diagnostic_runs_on_each_id_and_names_what_is_missing(in_process):
    warning = "Visitors see a security warning about the certificate of"
    texts = {
        "Payouts po-7732 and PO-1 have not reached my bank": "state on its way\nThere is no payout PO-1.",
        "My payout is on hold": "The complaint names no payout. Ask the customer for it.",
        f"{warning} www.teapots.example, says a.b@mail.example": "could not be renewed",
    }
    async with in_process("complaints") as system:
        for number, (text, ending) in enumerate(texts.items()):
            assert (await system.run(complain(f"t{number}", text)))["output"]["comment"].endswith(ending)
        for number, bad in enumerate(["", 7, "x" * 20_001]):
            assert "needs `complaint`" in (await system.run(complain(f"bad{number}", bad)))["reason"]


async def test_a_past_ticket_has_no_vote_on_itself(in_process):
    tickets = [{"id": "past-1", "text": "Where can I download my invoice for last month?", "label": "billing"}]
    tickets += [{"id": "past-57", "text": "My domain no longer opens my shop", "label": "abuse"}]
    async with in_process("complaints") as system:
        context = {"tickets": tickets, "accuracy": 0.5, "routed": 1}
        task = await system.run({"task_id": "t", "task_type": "routing_threshold", "context": context})
        again = await system.run(complain("whole", tickets[0]["text"]))
    left_out = next(subtask for subtask in task["subtasks"] if subtask["conclusion"] == "right")
    assert left_out["confidence"] < again["confidence"]
    assert (task["output"]["routed"], task["output"]["accuracy"]) == (1, 0.5)


def hit(label, score):
    return Hit("c", "d", "", "text", score, {"Label": label})


@pytest.mark.parametrize(
    ("hits", "winner", "is_sure"),
    [
        ([hit("a", 0.9), *[hit("b", 0.6)] * 20], "a", True),
        ([hit("a", 0.8), *[hit("b", 0.79)] * 5], "b", True),
        ([hit("a", 0.8), hit("b", 0.79)], "a", False),
        ([hit("a", 0.2)] * 30, "a", False),
        ([], "unknown", False),
    ],
)
def test_a_vote_is_sure_only_where_close_tickets_agree(hits, winner, is_sure):
    voted = routing.vote({"keyword": hits})
    assert (voted.conclusion, voted.confidence >= 0.7) == (winner, is_sure)


@pytest.mark.parametrize(("accuracy", "routed", "chosen"), [(0.8, 0.6, "0.6"), (0.8, 0.65, "0.4"), (1, 0.9, "0.41")])
def test_the_threshold_routes_enough_with_room_to_spare_and_accuracy_comes_first(accuracy, routed, chosen):
    votes = [("wrong", 0.2), ("wrong", 0.4), ("right", 0.6), *[("right", 0.8)] * 3]
    results = [{"conclusion": conclusion, "confidence": confidence} for conclusion, confidence in votes * 100]
    inputs = {"ticket": Result("", 1, output={"results": results})}
    step = Step("t", "choose", 1, "", {"accuracy": accuracy, "routed": routed}, inputs)
    assert routing.choose_threshold(step).conclusion == chosen


def test_words_and_meaning_that_disagree_lower_the_confidence():
    def like(label):
        return [Hit("1", "1", "", "a ticket", 0.9, {"label": label})]

    assert routing.vote({"keyword": like("billing"), "vector": like("billing")}).confidence == 1
    split = routing.vote({"keyword": like("billing"), "vector": like("abuse")})
    assert (split.conclusion, split.confidence) == ("abuse", 0.75)
