from tests.machine.driver import planned, playbook, step

CONCLUSIONS = ["buyer", "seller", "carrier"]


def in_conflict(*more, **rules):
    task = playbook(step("a"), step("b"), *more, conclusions=CONCLUSIONS, **rules)
    task.finish("a", "buyer", evidence=["signed for"])
    task.finish("b", "seller", evidence=["badly packed"])
    return task


def test_agents_that_disagree_are_asked_again_with_each_others_evidence():
    task = in_conflict()
    assert task.open["a"]["disputed"]["b"]["evidence"] == ["badly packed"]
    task.finish("a", "seller", 0.7)
    task.finish("b", "seller")
    assert (task.outcome["conclusion"], task.outcome["confidence"]) == ("seller", 0.7)


def test_the_reviewer_comes_second_and_a_person_last():
    task = in_conflict(reviewer="judge")
    task.finish("a", "buyer")
    task.finish("b", "seller")
    assert (list(task.open["review"]["disputed"]), task.tickets) == (["a", "b"], [])
    task.finish("review", "buyer", 0.2, reason="too close")
    assert task.resolve("answer", "nobody") == "the conclusion must be one of buyer, seller, carrier"
    task.resolve("answer", "carrier")
    assert (task.outcome["conclusion"], task.runs_of("a")) == ("carrier", 2)


def test_low_confidence_climbs_the_same_ladder():
    task = playbook(step("a"), conclusions=CONCLUSIONS, reviewer="judge")
    task.finish("a", "buyer", 0.3)
    task.finish("a", "buyer", 0.4)
    task.finish("review", "seller")
    assert task.outcome["conclusion"] == "seller"


def test_a_finding_conflicts_with_nothing():
    task = playbook(step("a"), step("b"), conclusions=CONCLUSIONS)
    task.finish("a", "buyer")
    task.finish("b", "the parcel weighs 2 kg")
    assert task.outcome["conclusion"] == "buyer"


def test_a_write_waits_for_the_ruling_and_builds_on_it():
    task = in_conflict(step("pay", "a", "b", agent="payer"), approval="never")
    task.finish("a", "buyer")
    task.finish("b", "seller")
    assert not task.open
    task.resolve("answer", "seller")
    assert [result["conclusion"] for result in task.open["pay"]["inputs"].values()] == ["seller", "seller"]


def test_a_write_builds_on_the_ruling_on_an_unsure_finding():
    task = playbook(step("a"), step("pay", "a", agent="payer"), conclusions=CONCLUSIONS, approval="never")
    for _ in range(2):
        task.finish("a", "cannot tell", 0.3, output={"amount": 5})
    task.resolve("answer", "seller")
    assert task.open["pay"]["inputs"]["a"].items() >= {"conclusion": "seller", "output": {"amount": 5}}.items()


def test_a_conflict_ticket_lists_the_conclusions_to_choose_from():
    task = in_conflict()
    task.finish("a", "buyer")
    task.finish("b", "seller")
    assert task.ticket["conclusions"] == CONCLUSIONS


def test_a_ruling_must_be_a_conclusion_when_nothing_after_it_could_reach_one():
    task = playbook(step("a"), conclusions=CONCLUSIONS)
    for _ in range(2):
        task.finish("a", "cannot tell", 0.3)
    assert task.resolve("answer", "the photo is blurred") == "the conclusion must be one of buyer, seller, carrier"


def test_the_planner_cannot_overrule_its_agents():
    task = planned(step("a"), conclusions=CONCLUSIONS)
    task.finish("a", "buyer", reason="my own reasoning")
    assert task.open["Conclude"]["results"] == {"a": {"conclusion": "buyer", "confidence": 0.9}}
    task.finish("Conclude", "seller")
    assert (task.outcome, task.ticket["kind"]) == (None, "conflict")


def test_a_playbook_keeps_its_output_when_the_planner_words_the_answer():
    task = playbook(step("a"), conclusions=CONCLUSIONS, uses=["planner"])
    task.finish("a", "buyer", output={"ticket": 7})
    task.finish("Conclude", "buyer", output={"ticket": 0, "text": "The buyer signed."})
    assert task.outcome["output"] == {"ticket": 7, "text": "The buyer signed."}


def test_ten_subtasks_need_no_digest():
    task = planned(*(step(f"s{number}") for number in range(10)))
    for name in list(task.open):
        task.finish(name)
    assert (task.runs_of("Summarize"), len(task.open["Conclude"]["results"])) == (0, 10)


def test_a_digest_replaces_the_results_and_loses_no_failure_or_conflict():
    names = [f"s{number}" for number in range(14)]
    task = planned(*map(step, names), strategy="continue", conclusions=CONCLUSIONS)
    task.fail("s0")
    for name in names[1:]:
        task.finish(name, {"s1": "buyer", "s2": "seller"}.get(name, "noted"))
    task.finish("Summarize", "first digest")
    task.finish("s1", "seller")
    task.finish("s2", "seller")
    assert task.open["Summarize"]["digest"]["conclusion"] == "first digest"
    task.finish("Summarize", "all is well")

    brief = task.open["Conclude"]
    assert ("results" in brief, brief["digest"]["conclusion"]) == (False, "all is well")
    assert (brief["failures"], brief["tally"], brief["settled"]) == ({"s0": "it broke"}, {"seller": 2}, "seller")
    assert brief["conflicts"] == ["results conflict: s1 says buyer (0.9); s2 says seller (0.9)"]


def test_a_conclusion_that_every_agent_has_withdrawn_is_no_longer_agreed():
    task = in_conflict(uses=["planner"])
    task.finish("a", "cannot tell", 0.3)
    task.finish("b", "cannot tell")
    task.resolve("answer", "the photo is blurred")
    assert "settled" not in task.open["Conclude"]


def test_a_digest_is_kept_up_after_a_replan_has_made_the_plan_small():
    names = [f"s{number}" for number in range(9)]
    task = planned(*map(step, names), step("late"), step("broken"), strategy="replan")
    task.finish("s0", confidence=0.1)
    for name in names[1:]:
        task.finish(name)
    task.fail("late")
    task.fail("broken")
    task.propose(step("last", agent="payer"), step("extra", "last"), strategy="replan")
    task.validate()
    task.approve()
    task.finish("s0")
    task.finish("Summarize", "first digest")
    task.finish("last")
    task.fail("extra")
    task.propose(step("s0"))
    task.validate()
    assert list(task.open["Summarize"]["results"]) == ["last"]
