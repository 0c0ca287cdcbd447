"""The rule agents, on disputes that are not among the samples."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planbus import Result, Step
from planbus_packs.disputes import agents, fields, journeys, rules
from tests.packs.disputes import PACK, SAMPLES
from tests.support.commands import planbus_json, write_lines


def scans(*journey):
    return [{"date": f"2026-03-{day:02}", "event": event} for day, event in journey]


ORDERED = {"sku": "MUG-1", "quantity": 2, "price": 10.1, "shipping": 3}
BASE = {
    "complaint": "not_received",
    "claim": "Nothing like any other.",
    "claimed_on": "2026-03-10",
    "category": "home",
    "ordered": ORDERED,
    "packed": {"sku": "MUG-1", "quantity": 2},
    "charged": 23.2,
    "ship_by": "2026-03-03",
    "deliver_by": "2026-03-07",
    "tracking": scans((2, "picked_up"), (6, "delivered")),
    "claims_this_year": 0,
}


def ask(agent, findings=(), **changes):
    inputs = {f"finding{number}": finding for number, finding in enumerate(findings)}
    return asyncio.run(agent(Step("t", "s", 1, "", BASE | changes, inputs, disputed=tuple(inputs))))


@pytest.mark.parametrize(
    ("changes", "conclusion"),
    [
        ({}, "order as agreed"),
        ({"charged": 23.21}, "seller"),
        ({"charged": "$23.20", "packed": {"SKU": "mug 1", "Quantity": "2"}}, "order as agreed"),
        ({"charged": "1,023.20"}, "seller"),
        ({"charged": 10.1 * 2 + 3.000000000001}, "order as agreed"),
        ({"packed": {"sku": "MUG-1", "quantity": 1}}, "seller"),
    ],
)
def test_order(changes, conclusion):
    assert ask(agents.check_order, **changes).conclusion == conclusion


@pytest.mark.parametrize(
    ("complaint", "journey", "conclusion"),
    [
        ("not_received", [], "seller"),
        ("not_received", [(2, "label_created")], "seller"),
        ("not_received", [(3, "picked_up")], "carrier"),
        ("not_received", [(4, "picked_up")], "unknown"),
        ("not_received", [(9, "in_transit"), (2, "picked_up")], "unknown"),
        ("not_received", [(2, "picked_up"), (5, "bad_address")], "buyer"),
        ("Not received", [(2, "Picked up"), (5, "SIGNED-FOR")], "buyer"),
        ("late", [(2, "picked_up"), (7, "delivered")], "buyer"),
        ("late", [(3, "picked_up"), (9, "delivered")], "carrier"),
        ("late", [(4, "picked_up"), (9, "delivered")], "unknown"),
        ("late", [(5, "picked_up"), (9, "delivered")], "seller"),
        ("unwanted", [(2, "picked_up"), (4, "damaged"), (6, "delivered")], "clean journey"),
    ],
)
def test_logistics(complaint, journey, conclusion):
    assert ask(journeys.trace_parcel, complaint=complaint, tracking=scans(*journey)).conclusion == conclusion


@pytest.mark.parametrize(
    ("complaint", "category", "claimed_on", "rule"),
    [
        ("damaged", "home", "2026-03-13T23:00:00Z", "2.1"),
        ("damaged", "home", "14 March 2026", "2.2"),
        ("defective", "Electronics", "2027/03/06", "3.1"),
        ("defective", "electronics", "Mar 7, 2027", "3.3"),
        ("defective", "home", "2026-04-05", "3.2"),
        ("defective", "home", "2026-04-06", "3.3"),
        ("incomplete", "home", "2026-03-21", "4.2"),
    ],
)
def test_rules(complaint, category, claimed_on, rule):
    result = ask(rules.match_rules, complaint=complaint, category=category, claimed_on=claimed_on)
    assert result.evidence[0].startswith(f"rule {rule}:")


@pytest.mark.parametrize(
    ("findings", "changes", "conclusion"),
    [
        ([("buyer", 0.8), ("carrier", 0.95)], {"charged": 500, "claims_this_year": 2}, "carrier"),
        ([("buyer", 0.8), ("carrier", 0.95)], {"charged": 501}, "unknown"),
        ([("buyer", 0.8), ("carrier", 0.95)], {"claims_this_year": 3}, "unknown"),
        ([("seller", 0.95), ("carrier", 0.95)], {}, "unknown"),
        ([("unknown", 0.3), ("carrier", 0.95)], {}, "unknown"),
        ([("clean journey", 0.95), ("leans seller", 0.7)], {}, "seller"),
        ([("clean journey", 0.95)], {}, "unknown"),
    ],
)
def test_review(findings, changes, conclusion):
    assert ask(agents.review_risk, [Result(*finding) for finding in findings], **changes).conclusion == conclusion


@pytest.mark.parametrize(
    ("agent", "changes", "reason"),
    [
        (agents.check_order, {"charged": "1,299"}, "charged is '1,299', which is not a number"),
        (agents.check_order, {"charged": -5}, "charged is -5, which is not a number"),
        (agents.check_order, {"packed": {"sku": "MUG-1"}}, "packed.quantity is missing"),
        (agents.check_order, {"ordered": ORDERED | {"shipping": None}}, "ordered.shipping is missing"),
        (journeys.trace_parcel, {"tracking": scans((2, "teleported"))}, "tracking[0].event is 'teleported'"),
        (journeys.trace_parcel, {"tracking": "lost"}, "not a list of scans"),
        (rules.match_rules, {"complaint": "damaged", "claimed_on": "03/04/2026"}, "not a date"),
        (rules.match_rules, {"complaint": "damaged", "claimed_on": "2026-03-01"}, "before the delivery"),
        (agents.recall_cases, {"claim": None}, "claim is missing"),
    ],
)
def test_what_cannot_be_read_is_named_and_not_guessed(agent, changes, reason):
    result = ask(agent, **changes)
    assert result.conclusion == "unknown"
    assert result.confidence < 0.6
    assert reason in result.reason


LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(fields.COMPLAINTS)
KEYS = st.sampled_from([*ORDERED, "date", "event", "kg"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=6)


@given(st.sampled_from(SAMPLES), st.dictionaries(st.sampled_from(list(BASE)), VALUES, max_size=3))
def test_no_value_makes_an_agent_raise(sample, changes):
    for agent in (agents.check_order, journeys.trace_parcel, rules.match_rules, agents.review_risk):
        result = ask(agent, **sample["context"] | changes | {"order_id": None})
        assert result.confidence >= 0.6 or result.reason


def test_an_empty_or_misspelt_context_reaches_a_person(tmp_path):
    contexts = [{}, {name.upper(): value for name, value in BASE.items()}]
    tasks = [{"task_id": str(n), "task_type": "quick_dispute", "context": c} for n, c in enumerate(contexts)]
    found = planbus_json("run", PACK, write_lines(tmp_path / "tasks.jsonl", tasks), "--data", tmp_path / "data")
    assert [task["state"] for task in found] == ["WAITING_APPROVAL"] * 2
    assert all(task["tickets"][0]["findings"]["order"]["evidence"] == ["ordered is missing"] for task in found)
