"""The planner, validator, summarizer and model sub-agents, over HTTP."""

import json

import pytest

from planbus.core import facts
from planbus.core.plans import Result
from planbus.pack.loading import load_pack
from planbus.testing import HttpError, ModelServer
from tests.support.engine import engine
from tests.support.packs import models, one_agent, plan, planner_script, result, step, task, write_pack

PLAN = plan(step("a"), step("b", after=["a"]))
SCRIPT = {"planner": planner_script(PLAN), "validator": {"approved": True}, "a": result(), "b": result()}


def planned(server, folder, **job):
    pack = {
        "models": models(server, "planner", "validator", "summarizer", "a", "b", price={"input": 2, "output": 10}),
        **{role: {"model": role} for role in ("planner", "validator", "summarizer")},
        "agents": {"a": {"model": "a", "fields": ["x", "hint"]}, "b": {"model": "b", "fields": ["y"]}},
        "tasks": {
            "job": {"goal": "Decide.", "planner_fields": ["claim"], "conclusions": ["buyer", "carrier"], **job},
            "other": {"description": "Something else.", "playbook": [step("a")]},
        },
    }
    return write_pack(folder, pack)


async def test_each_role_sees_only_what_it_may(tmp_path):
    sly = plan(step("a", input_data={"y": "planted", "hint": "look", "x": "guess"}), step("b", after=["a"]))
    thoughtful = f"<think>PRIVATE</think>{json.dumps(result(evidence=['FOUND'], reason='PRIVATE'))}"
    with ModelServer(SCRIPT | {"planner": planner_script(sly), "a": thoughtful}) as server:
        async with engine(planned(server, tmp_path)) as e:
            outcome = await e.run(task(claim="CLAIM", x="ONLY-A", y="ONLY-B", card="NOBODY"))
    assert outcome["state"] == "SUCCEEDED"
    seen = {name: json.dumps([request.body for request in server.requests_to(name)]) for name in SCRIPT}
    assert server.requests_to("a")[0].input["data"] == {"x": "ONLY-A", "hint": "look"}
    assert server.requests_to("b")[0].input["data"] == {"y": "ONLY-B"}
    assert server.requests_to("planner")[0].input["field_names"] == ["claim", "x", "y", "card"]
    for marker, allowed in {"CLAIM": {"planner"}, "ONLY-A": {"a"}, "ONLY-B": {"b"}, "NOBODY": set()}.items():
        assert {name for name, text in seen.items() if marker in text} == allowed
    assert "FOUND" in seen["planner"]
    assert "PRIVATE" not in seen["planner"]
    assert '"tools"' not in seen["planner"]


async def test_history_holds_each_model_call_and_the_outcome_sums_them(tmp_path):
    with ModelServer(SCRIPT) as server:
        async with engine(planned(server, tmp_path)) as e:
            outcome, calls = await e.run(task(x=1)), e.calls()
            assert outcome["history_hash"] == e.history()[-1]["hash"]
    assert [call["version"] for call in calls] == ["planner", "validator", "a", "b", "planner"]
    assert [call["input"] for call in calls] == [request.messages for request in server.requests]
    assert json.loads(calls[2]["output"]["content"]) == result()
    tokens = [sum(call["usage"][kind] for call in calls) for kind in ("input_tokens", "output_tokens")]
    cost = pytest.approx((tokens[0] * 2 + tokens[1] * 10) / 1e6)
    assert outcome["usage"] == {"input_tokens": tokens[0], "output_tokens": tokens[1], "cost": cost}


@pytest.mark.parametrize("role", SCRIPT)
async def test_a_bad_answer_is_repaired_once_with_the_error_fed_back(tmp_path, role):
    with ModelServer(SCRIPT | {role: ['{"nonsense": 1}', SCRIPT[role]]}) as server:
        async with engine(planned(server, tmp_path)) as e:
            assert (await e.run(task()))["state"] == "SUCCEEDED"
    assert "missing required field" in server.requests_to(role)[1].messages[-1]["content"]


@pytest.mark.parametrize("role", ["planner", "validator", "a"])
@pytest.mark.parametrize("answer", ["I would rather not.", ""])
async def test_a_second_bad_answer_goes_to_a_person_who_can_send_it_back(tmp_path, role, answer):
    with ModelServer(SCRIPT | {role: [answer, answer, SCRIPT[role]]}) as server:
        async with engine(planned(server, tmp_path)) as e:
            waiting = await e.run(task())
            assert len(server.requests_to(role)) == 2
            (ticket,) = waiting["tickets"]
            assert (waiting["state"], ticket["kind"]) == ("WAITING_APPROVAL", "takeover")
            assert answer in ticket["raw_answer"]
            assert (await e.answer(facts.Resolved, how="retry"))["state"] == "SUCCEEDED"


async def test_a_rejected_plan_goes_back_with_the_problems_of_the_rules_and_then_of_the_model(tmp_path):
    script = {
        "planner": [plan(step("a", after=["a"])), PLAN, PLAN, result()],
        "validator": [{"approved": False, "problems": ["drifts"]}, {"approved": True}],
    }
    with ModelServer(SCRIPT | script) as server:
        async with engine(planned(server, tmp_path)) as e:
            assert (await e.run(task()))["state"] == "SUCCEEDED"
    problems = [request.input.get("problems") for request in server.requests_to("planner")]
    assert problems == [None, ["subtask 'a' depends on itself"], ["drifts"], None]
    assert len(server.requests_to("validator")) == 2


async def test_the_planner_cannot_overrule_what_the_agents_agree_on(tmp_path):
    with ModelServer(SCRIPT | {"planner": planner_script(PLAN, result("buyer"))}) as server:
        async with engine(planned(server, tmp_path)) as e:
            assert (await e.run(task()))["state"] == "WAITING_APPROVAL"
            ended = await e.answer(facts.Resolved, how="answer", result=Result("carrier", 1))
    assert (ended["state"], ended["conclusion"]) == ("SUCCEEDED", "carrier")


async def test_agents_in_conflict_are_shown_each_others_evidence_whatever_the_letter_case(tmp_path):
    script = {"a": [result("Buyer.", evidence=["signed"]), result()], "b": result(evidence=["crushed"])}
    with ModelServer(SCRIPT | script) as server:
        async with engine(planned(server, tmp_path)) as e:
            outcome = await e.run(task())
    assert server.requests_to("a")[1].input["findings_to_weigh"] == {"b": result(evidence=["crushed"])}
    assert (outcome["conclusion"], [s["attempts"] for s in outcome["subtasks"]]) == ("carrier", [2, 2])


@pytest.mark.parametrize(("label", "state", "kind"), [("other", "SUCCEEDED", "other"), ("none", "FAILED", None)])
async def test_the_planner_works_out_the_type_of_a_bare_goal(tmp_path, label, state, kind):
    with ModelServer(SCRIPT | {"planner": result(label)}) as server:
        async with engine(planned(server, tmp_path)) as e:
            outcome = await e.run({"task_id": "t", "goal": "Do something else."})
    assert (outcome["state"], outcome["task_type"]) == (state, kind)


async def test_past_ten_subtasks_the_planner_reads_a_digest_that_cannot_lose_a_failure(tmp_path):
    wide = plan(*(step(f"s{n}", "a") for n in range(29)), step("broken", "b"), fallback_strategy="continue")
    script = {"planner": planner_script(wide), "summarizer": result("All is well."), "b": HttpError(400, "no way")}
    with ModelServer(SCRIPT | script) as server:
        async with engine(planned(server, tmp_path)) as e:
            assert (await e.run(task()))["state"] == "SUCCEEDED"
    digests = [request.input for request in server.requests_to("summarizer")]
    assert sorted(name for digest in digests for name in digest["new_results"]) == sorted(f"s{n}" for n in range(29))
    assert ["digest" in digest for digest in digests] == [False] + [True] * (len(digests) - 1)
    final = server.requests_to("planner")[-1].input
    assert "results" not in final
    assert (final["digest"]["conclusion"], final["tally"]) == ("All is well.", {"carrier": 29})
    assert "no way" in final["failures"]["broken"]


async def test_images_reach_the_model_as_pictures_and_history_only_once(tmp_path):
    photo, link = "data:image/png;base64,iVBORw0KGgo=", "https://shop.example/a.JPG?v=1"
    with ModelServer({"a": result()}) as server:
        async with engine(write_pack(tmp_path, one_agent({"fields": ["photos"]}, models=models(server, "a")))) as e:
            await e.run(task(photos=[photo, link], private=photo + "AAAA"))
            assert photo not in json.dumps(e.calls())
    text, *images = server.requests[0].messages[1]["content"]
    assert [image["image_url"]["url"] for image in images] == [photo, link]
    assert photo not in text["text"]


async def test_apply_changes_new_tasks_and_leaves_open_ones_on_their_revision(tmp_path):
    with ModelServer({"a": result()}) as server:

        def pack(prompt, fields):
            return one_agent(
                {"prompt": prompt, "fields": fields}, models=models(server, "a"), job={"approval": "always"}
            )

        async with engine(write_pack(tmp_path, pack("OLD", ["x"]))) as e:
            await e.run(task("old", x=1, y=2))
            await e.space.apply([load_pack(write_pack(tmp_path, pack("NEW", ["y"]))).pack])
            await e.run(task("new", x=1, y=2))
            old, new = await e.answer(facts.Approved, "old"), await e.answer(facts.Approved, "new")
    assert old["revision"] != new["revision"]
    seen = [(request.messages[0]["content"][:3], request.input["data"]) for request in server.requests]
    assert seen == [("OLD", {"x": 1}), ("NEW", {"y": 2})]


async def test_with_no_model_configured_a_task_fails_and_says_what_to_set(tmp_path):
    async with engine(write_pack(tmp_path, one_agent({}, models={"main": {"model": "any"}}))) as e:
        outcome = await e.run(task())
    assert outcome["state"] == "FAILED"
    assert "set OPENAI_API_KEY" in outcome["reason"]
