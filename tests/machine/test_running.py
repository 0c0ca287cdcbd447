from hypothesis import given, settings
from hypothesis import strategies as st

from planbus.core import limits
from tests.machine.driver import START, Driver, planned, playbook, step


def test_a_subtask_starts_the_moment_its_own_dependencies_end():
    task = playbook(step("slow"), step("quick"), step("next", "quick"))
    task.finish("quick")
    assert list(task.open) == ["slow", "next"]


def test_a_repeated_answer_changes_nothing():
    task = playbook(step("a"), step("b", "a"))
    task.finish("a")
    assert task.tell("Finished", run="0-u.1", turn=0, result={"conclusion": "other", "confidence": 1}) is None


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.booleans(), min_size=1, max_size=6), st.data())
def test_a_join_runs_once_after_the_branches_that_were_taken(mix, data):
    branches = [step(f"b{number}", when=str(taken).lower()) for number, taken in enumerate(mix)]
    tails = [step(f"t{number}", f"b{number}") for number in range(len(mix))]
    task = playbook(*branches, *tails, step("join", *(tail["subtask_id"] for tail in tails)))
    while running := sorted(task.open.keys() - {"join"}):
        assert "join" not in task.open
        task.finish(data.draw(st.sampled_from(running)))

    assert task.runs_of("join") == any(mix)
    if any(mix):
        assert list(task.open["join"]["inputs"]) == [f"t{number}" for number, taken in enumerate(mix) if taken]
    else:
        assert (task.state, task.states["join"]) == ("SUCCEEDED", "SKIPPED")


def test_each_item_gets_its_own_value_and_not_the_list():
    task = playbook(step("each", for_each="context.parcels", objective="Track {{ item }}."), step("sum", "each"))
    assert (task.open["each[1]"]["objective"], task.open["each[1]"]["data"]) == ("Track p2.", {"order": "A17"})
    for index in (2, 0, 1):
        task.finish(f"each[{index}]", f"parcel {index}")
    gathered = task.open["sum"]["inputs"]["each"]["output"]["results"]
    assert [result["conclusion"] for result in gathered] == ["parcel 0", "parcel 1", "parcel 2"]


def test_a_failure_keeps_the_result_of_a_sibling_that_is_finishing():
    task = playbook(step("a"), step("b"))
    task.fail("a")
    task.finish("b", "found")
    assert (task.state, task.outcome["reason"]) == ("FAILED", "subtask 'a' failed: it broke")
    assert [subtask["conclusion"] for subtask in task.outcome["subtasks"]] == [None, "found"]


def test_a_failing_task_takes_no_answer_to_a_subtask_as_it_was_before_an_edit():
    task = playbook(step("a"), step("b"))
    old = task.open["b"]
    task.edit(step("b", objective="Do better."))
    task.reply("b", "Progressed")
    task.fail("a")
    task.tell("Finished", run=old["run"], turn=0, started_at=START, result={"conclusion": "old", "confidence": 1})
    task.reply("b", "Stopped")
    assert task.states == {"a": "FAILED", "b": "TERMINATED"}


def test_every_subtask_inherits_the_deadline_and_what_has_been_spent():
    task = playbook(step("a"), step("b", "a"), deadline_seconds=30, budget={"tokens": 100})
    usage = {"input_tokens": 70, "output_tokens": 5, "cost": 0.5}
    task.finish("a", calls=[{"key": "k", "kind": "model", "name": "m", "status": "done", "usage": usage}])
    assert (task.open["b"]["deadline"], task.open["b"]["spent"]) == (START + 30_000, usage)
    task.fail("b", "budget", "the budget ran out")
    assert (task.state, task.outcome["reason"], task.outcome["usage"]) == ("FAILED", "the budget ran out", usage)


def test_nothing_starts_after_a_cancel_and_late_results_are_ignored():
    task = playbook(step("a"), step("b", "a"))
    task.act("Cancelled")
    assert (task.stops, task.outcome) == (["a"], None)
    task.finish("a")
    assert (task.state, task.states, task.runs_of("b")) == ("TERMINATED", {"a": "TERMINATED", "b": "TERMINATED"}, 0)


def test_a_deadline_ends_the_task_after_a_bounded_wait_for_its_workers():
    task = playbook(step("a"), deadline_seconds=10)
    assert task.wait(9.999) is None
    task.wait(0.001)
    assert (task.stops, task.outcome) == (["a"], None)
    task.wait(8)
    assert task.outcome["reason"] == "the task passed its deadline of 10 seconds"
    assert "its worker did not answer" in task.outcome["subtasks"][0]["reason"]


def test_a_deadline_also_ends_a_wait_for_a_person():
    task = playbook(step("a"), approval="always", deadline_seconds=10)
    task.wait(10)
    assert task.outcome["state"] == "FAILED"


def test_backoff_honours_retry_after_and_retries_are_bounded():
    task = playbook(step("a", max_retries=1))
    task.fail("a", "unavailable", retry_after=20)
    task.wait(20)
    assert not task.open
    task.wait(1)
    assert (task.open["a"]["attempt"], task.open["a"]["turn"]) == (2, 1)
    task.fail("a", "unavailable")
    assert task.state == "FAILED"


def test_an_outage_switches_to_the_fallback_tool_and_then_probes_without_using_attempts():
    task = playbook(step("a"))
    task.fail("a", "outage", dependency="tool:track")
    assert task.open["a"]["avoid"] == ["tool:track"]
    task.fail("a", "outage", dependency="tool:track_slowly")
    assert task.state == "WAITING_DEPENDENCY"
    task.wait(5)
    assert task.open["a"]["attempt"] == 2


def test_a_fallback_agent_gets_its_own_fields():
    task = playbook(step("a", agent="flaky"))
    task.fail("a")
    assert (task.open["a"]["agent"], task.open["a"]["data"]) == ("judge", {"claim": "broken"})


def test_a_fallback_agent_is_not_handed_an_item_of_a_field_that_it_may_not_see():
    task = playbook(step("a", agent="flaky", for_each="context.parcels"), fallback_strategy="continue")
    task.fail("a[0]")
    assert (task.states["a[0]"], task.runs_of("a[0]")) == ("FAILED", 1)


def test_continue_drops_only_what_depends_on_the_failure_and_tells_the_planner():
    task = planned(step("a"), step("b", "a"), step("c"), strategy="continue")
    task.fail("a")
    task.finish("c")
    assert task.open["Conclude"]["failures"] == {"a": "it broke", "b": "a dependency did not succeed"}


def test_an_oversized_command_fails_only_its_subtask():
    sources = [step(f"s{number}") for number in range(9)]
    names = [source["subtask_id"] for source in sources]
    task = playbook(*sources, step("all", *names), step("one", "s0"), fallback_strategy="continue")
    for name in names:
        task.finish(name, output={"text": "x" * (limits.RESULT_BYTES - 100)})
    task.finish("one")
    assert (task.state, task.states["all"], task.runs_of("all")) == ("SUCCEEDED", "FAILED", 0)
    assert f"the limit is {limits.COMMAND_BYTES}" in task.moves("all")[-1][1]


def test_a_long_decision_spans_chained_records():
    task = Driver({"playbook": [step("each", for_each="context.parcels")]}, context={"parcels": list(range(900))})
    first, second = task.records
    assert ("fact" in first, "fact" in second, second["prev"]) == (True, False, first["hash"])
    assert [entry["subtask_id"] for entry in first["commands"] + second["commands"]] == list(task.open)
    assert len(task.open) == 900
