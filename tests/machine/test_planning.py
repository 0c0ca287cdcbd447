from tests.machine.driver import PACK, Driver, planned, playbook, step


def test_a_planned_task_records_each_state_with_its_cause():
    task = planned(step("a"), step("b", "a"), approval="always")
    task.approve()
    task.finish("a")
    task.finish("b")
    task.finish("Conclude", "seller", 0.8, evidence=["rule 4"])

    assert task.moves() == [
        ("PLANNING", "accepted"),
        ("WAITING_APPROVAL", "this task type always needs approval"),
        ("READY", "approved by ann"),
        ("IN_PROGRESS", "Approved"),
        ("SUCCEEDED", "concluded"),
    ]
    assert task.moves("b") == [
        ("WAITING_APPROVAL", "the plan waits for approval"),
        ("WAITING_DEPENDENCY", "approved by ann"),
        ("READY", "its dependencies ended"),
        ("IN_PROGRESS", "a worker started it"),
        ("SUCCEEDED", "the agent answered"),
    ]
    assert [task.outcome[key] for key in ("conclusion", "confidence", "evidence")] == ["seller", 0.8, ["rule 4"]]
    assert task.outcome["history_hash"] == task.records[-1]["hash"]
    assert not task.fold.tasks


def test_a_playbook_calls_no_model_role():
    task = playbook(step("a"), step("b", "a"))
    task.finish("a", "first")
    task.finish("b", "last")
    assert [command["type"] for command in task.sent] == ["Execute", "Execute"]
    assert task.outcome["conclusion"] == "last"


def test_a_goal_alone_is_classified_and_then_planned():
    task = Driver({}, task_type="")
    task.finish("Classify", "job")
    assert task.open["Plan"]["task_type"] == "job"


def test_a_goal_that_fits_no_type_fails():
    task = Driver({}, task_type="")
    task.finish("Classify", "none")
    assert (task.state, task.outcome["reason"]) == ("FAILED", "the goal fits none of the task types: job")


def test_the_planner_sees_every_name_and_only_its_own_values():
    command = Driver({"planner_fields": ["claim"]}).open["Plan"]
    assert command["field_names"] == ["order", "claim", "card", "parcels"]
    assert command["fields"] == {"claim": "broken"}


def test_an_agent_gets_only_its_fields_even_through_input_data():
    task = planned(step("a", agent="judge", input_data={"card": "4111", "claim": "late"}), step("b", agent="judge"))
    assert (task.open["a"]["data"], task.open["b"]["data"]) == ({"claim": "late"}, {"claim": "broken"})


def test_the_rules_overrule_a_validator_that_passes_a_bad_plan():
    task = planned(step("a", "a"))
    assert list(task.open) == ["Plan"]
    assert task.open["Plan"]["problems"] == ["subtask 'a' depends on itself"]


def test_rejected_plans_are_bounded_and_then_a_person_writes_one():
    task = Driver({"max_plans": 2})
    for _ in range(2):
        task.propose(step("a"))
        task.validate("it drifts")
    assert (task.runs_of("Plan"), task.ticket["reason"]) == (2, "no plan passed validation: it drifts")

    assert task.resolve("plan", plan={"goal": "", "subtasks": []}) == "the plan has no subtasks"
    task.resolve("plan", plan={"goal": "", "subtasks": [step("mine")]})
    task.validate()
    assert list(task.open) == ["mine"]


def test_an_unusable_answer_goes_to_a_person_with_the_raw_text():
    task = Driver({})
    task.fail("Plan", "bad_answer", raw_answer="Sure! Here")
    assert (task.state, task.ticket["raw_answer"]) == ("WAITING_APPROVAL", "Sure! Here")
    task.resolve("retry")
    assert list(task.open) == ["Plan"]


def test_by_default_only_a_plan_that_can_write_needs_approval():
    assert list(planned(step("a")).open) == ["a"]
    task = planned(step("a"), step("pay", "a", agent="payer"))
    assert (task.open, task.ticket["reason"]) == ({}, "the plan can reach write tools through: payer")


def test_an_approval_is_bound_to_the_exact_plan():
    task = planned(step("a"), approval="always")
    seen = task.ticket
    task.edit(step("a", objective="Do more."))

    assert "is not open" in task.approve(seen)
    assert "the approval is for" in task.approve(task.ticket | {"subject": seen["subject"]})
    assert not task.open
    task.approve()
    assert task.open["a"]["objective"] == "Do more."


def test_a_rejected_plan_terminates_the_task():
    task = planned(step("a"), approval="always")
    task.act("Rejected", ticket_id=task.ticket["ticket_id"], note="too risky")
    assert (task.state, task.outcome["reason"], task.runs_of("a")) == ("TERMINATED", "rejected by ann: too risky", 0)


def test_an_edit_restarts_what_it_changes_and_leaves_the_rest():
    task = playbook(step("done"), step("running"), step("changed"))
    task.finish("done")
    old = task.open["changed"]
    task.edit(step("changed", objective="Do better."), step("new", "done"))
    task.tell("Finished", run=old["run"], turn=0, result={"conclusion": "stale", "confidence": 1})

    assert task.stops == ["changed"]
    assert [task.runs_of(name) for name in task.states] == [1, 1, 2, 1]
    assert task.states["changed"] == "READY"
    assert task.open["new"]["inputs"]["done"]["conclusion"] == "ok"


def test_an_edit_cannot_touch_finished_work_or_break_the_rules():
    task = playbook(step("a"), step("b", "a"))
    task.finish("a")
    assert task.edit(step("a", objective="Again.")) == "subtask 'a' has finished, and finished work is kept"
    assert task.edit(step("b", "ghost")) == "subtask 'b' depends on 'ghost', which is missing from the plan"
    assert "the plan is now" in task.act("Edited", plan_hash="old", remove=["b"])
    assert task.stops == []


def test_an_edit_that_the_validator_rejects_leaves_the_plan_as_it_was():
    task = Driver({}, pack={"validator": {"model": next(iter(PACK["models"]))}})
    task.propose(step("a"))
    task.validate()
    task.edit(step("a", objective="Drift."))
    task.reply("a", "Stopped")
    task.validate("it drifts")
    assert task.records[-1]["refusal"] == "the validator rejected the edit: it drifts"
    assert task.open["a"]["objective"] == "Do it."


def test_a_replan_keeps_finished_results():
    task = planned(step("a"), step("b"), strategy="replan")
    task.finish("a", "found")
    task.fail("b")
    assert task.open["Plan"]["problems"] == ["subtask 'b' failed: it broke"]
    assert list(task.open["Plan"]["finished"]) == ["a"]

    task.propose(step("a", objective="Again."), step("c", "a"))
    task.validate()
    assert task.runs_of("a") == 1
    assert task.open["c"]["inputs"]["a"]["conclusion"] == "found"


def test_replans_are_bounded():
    task = planned(step("a"), strategy="replan", max_replans=1)
    task.fail("a")
    task.propose(step("a"), strategy="replan")
    task.validate()
    task.fail("a")
    assert (task.state, task.runs_of("Plan"), task.runs_of("a")) == ("FAILED", 2, 2)


def test_approving_an_edit_does_not_release_the_plan_that_replaces_it():
    task = planned(step("a"), strategy="replan", approval="always")
    task.approve()
    task.edit(step("b"))
    task.fail("a")
    task.approve()
    task.propose(step("c"))
    task.validate()
    assert (task.open, task.ticket["kind"]) == ({}, "plan")


def test_a_running_subtask_waits_again_only_if_an_edit_revives_its_skipped_dependency():
    task = playbook(step("off", when="false"), step("tail", "off"), step("on"), step("join", "tail", "on"))
    task.finish("on")
    task.edit(step("other"))
    assert (task.stops, task.states["tail"]) == ([], "SKIPPED")

    task.edit(step("off"))
    assert (task.stops, task.states["join"]) == (["join"], "WAITING_DEPENDENCY")
    task.finish("off")
    task.finish("tail")
    assert list(task.open["join"]["inputs"]) == ["tail", "on"]


def test_a_replan_runs_only_the_items_that_have_not_finished():
    each = step("each", for_each="context.parcels")
    task = playbook(each, fallback_strategy="replan")
    task.finish("each[0]")
    task.finish("each[1]")
    task.fail("each[2]")
    task.propose(each)
    task.validate()
    assert list(task.open) == ["each[2]"]


def test_a_rejection_with_no_problems_gives_a_ticket_that_says_so():
    task = Driver({"max_plans": 1})
    task.propose(step("a"))
    task.reply("Validate", "PlanChecked", verdict={"approved": False})
    assert task.ticket["reason"].endswith("the validator's model rejected the plan, and named no problem")


def test_history_shows_which_fields_the_planner_was_given_and_which_it_was_only_told_of():
    (command,) = Driver({"planner_fields": ["claim"]}).records[0]["commands"]
    assert (command["to"], command["fields"]) == ("planner", ["claim"])
    assert "card" in command["field_names"]
