"""Listing review, with a scripted model."""

import json
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planbus.core import facts
from planbus.core.plans import Result
from planbus.testing import ToolCall
from planbus_packs.listings.matching import similarity, use_of, wording_of
from tests.packs.harness import samples

DEALER, DISGUISED, WRONG_LABEL = samples("listings", "model_samples.jsonl")
FAKE_PHOTO = WRONG_LABEL["context"]["images"][0]


def tools_of(request):
    return tuple(tool["function"]["name"] for tool in request.body.get("tools", ()))


def pictures(request):
    content = request.messages[1]["content"]
    return [] if isinstance(content, str) else [part["image_url"]["url"] for part in content if "image_url" in part]


def script(request):
    """Each agent is told apart by its first tool, and answers from that tool's reply or from the pictures."""
    tool, data = tools_of(request)[0], request.input["data"]
    if not request.tool_replies:
        arguments = {"brand_marks": {"brand": data["title"]}, "seller_record": {}}
        return ToolCall(tool, arguments.get(tool, {"text": data["title"]}))
    reply, confidence = request.tool_replies[0], 0.9
    match tool:
        case "similar_listings":
            conclusion = "no precedent"
        case "find_brands":
            conclusion = "counterfeit" if reply[0]["use"] == "imitated" else "clear"
        case "brand_marks":
            conclusion = "counterfeit" if FAKE_PHOTO in pictures(request) else "nothing amiss"
        case _:
            conclusion, confidence = "counterfeit", 0.9 if reply["removed"] else 0.5
    return {"conclusion": conclusion, "confidence": confidence, "reason": "scripted"}


async def test_photos_against_fields_go_to_the_reviewer_and_then_a_person_on_kafka(on_kafka):
    offender = WRONG_LABEL | {"task_id": "offender", "context": WRONG_LABEL["context"] | {"seller_id": "s-quickdeal"}}
    async with on_kafka("listings", script) as system:
        *ended, waiting = await system.run_all([DEALER, DISGUISED, offender, WRONG_LABEL])
        resolved = await system.answer(facts.Resolved, "wrong-label", how="answer", result=Result("counterfeit", 1))
        assert not system.pack.writers
    assert [view["conclusion"] for view in ended] == ["clear", "counterfeit", "counterfeit"]
    assert ["review" in [s["subtask_id"] for s in view["subtasks"]] for view in ended] == [False, False, True]
    assert waiting["state"] == "WAITING_APPROVAL"
    found = waiting["tickets"][0]["findings"]
    assert (found["brand"]["conclusion"], found["images"]["conclusion"]) == ("clear", "counterfeit")
    assert (resolved["state"], resolved["conclusion"]) == ("SUCCEEDED", "counterfeit")
    for request in system.requests:
        assert bool(pictures(request)) == (request.model != "small")
        assert ("price" in request.input["data"]) == (request.model != "vision")
        assert "seller_id" not in json.dumps(request.body["tools"])


async def test_the_three_comparisons_run_at_once(in_process):
    together = threading.Barrier(3, timeout=60)

    def waiting(request):
        if not request.tool_replies:
            together.wait()
        return script(request)

    async with in_process("listings", waiting) as system:
        assert (await system.run(DEALER))["conclusion"] == "clear"
    assert not together.broken


async def test_a_listing_that_cannot_be_read_costs_no_model_call(in_process):
    faults = {
        "price": "1,299",
        "title": " ",
        "condition": "like new",
        "images.0: give an image as": ["https://example.com/photo"],
        "images.0": ["data:image/png;base64,A"],
    }
    tasks = [
        DEALER | {"task_id": told, "context": DEALER["context"] | {told.partition(".")[0]: value}}
        for told, value in faults.items()
    ]
    async with in_process("listings", script) as system:
        for view in await system.run_all(tasks):
            assert view["state"] == "FAILED"
            assert view["task_id"] in view["reason"]
    assert not system.requests


@pytest.mark.parametrize(
    ("brand", "text", "use"),
    [
        ("Norvale", "ＮＯＲＶＡＬＥ背包", "named"),
        ("Alder Moor", "alder-moor watch", "named"),
        ("Norvale", "Rain cover for the Norvale Trail 28", "fitted"),
        ("Norvale", "Norvale strap, for Norvale bags", "named"),
        ("Alder Moor", "A1derMoor watch", "imitated"),
        ("Kestrix", "Kestryx buds", "imitated"),
        ("Kestrix", "Kestrel feather", None),
        ("Norvale", "Normal backpack from Norway", None),
    ],
)
def test_how_a_text_uses_a_brand(brand, text, use):
    assert use_of(brand, text) == use


@pytest.mark.parametrize(
    ("title", "description", "wording"),
    [
        ("Bag", "We don't sell replica goods. 绝不是高仿，非A货", ("", "", "")),
        ("Bag", "No box. Replicas of the famous bag", ("replicas", "", "")),
        ("无吊牌高仿背包", "", ("高仿", "", "")),
        ("Bag", "It is not original", ("", "not original", "")),
        ("Buds 2 保护套", "A 1:1 copy", ("", "1 1", "保护套")),
    ],
)
def test_what_a_listing_says_of_itself(title, description, wording):
    assert wording_of(title, description) == wording


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.tuples(*map(st.sampled_from, ("nNｎ", "oO0о", "rR", "vV", "aá4а", "lL1", "eé3е"))), st.sampled_from(" .-\u200b")
)
def test_no_disguise_hides_a_brand(letters, between):
    assert use_of("Norvale", f"New {between.join(letters)} bag") in ("named", "imitated")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_similarity_is_a_share_and_has_no_direction(one, other):
    assert 0 <= similarity(one, other) == similarity(other, one) <= 1
