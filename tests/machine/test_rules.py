import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planbus.core.pack import Pack, TaskType
from planbus.core.plans import ExecutionPlan
from planbus.core.rules import check_plan
from tests.machine.driver import PACK, step

NAMES = "abcde"


def problems(steps, **rules):
    plan = msgspec.convert({"goal": "", "subtasks": steps}, ExecutionPlan)
    return check_plan(plan, Pack.model_validate(PACK), TaskType(**rules))


@pytest.mark.parametrize(
    ("steps", "rules", "problem"),
    [
        ([], {}, "has no subtasks"),
        ([step("a"), step("b")], {"max_subtasks": 1}, "the limit is 1"),
        ([step("a", objective="x" * 3_000_000)], {}, "is larger than"),
        ([step("a"), step("a")], {}, "is used 2 times"),
        ([step("a[0]")], {}, "needs an ID"),
        ([step("a", agent="nobody")], {}, "unknown agent 'nobody'"),
        ([step("a")], {"agents": ["judge"]}, "may not use; choose from: judge"),
        ([step("a", "a")], {}, "depends on itself"),
        ([step("a", "b")], {}, "missing from the plan"),
        ([step("a", "b"), step("b", "a")], {}, "form a cycle"),
        ([step("a")], {"required_agents": ["judge"]}, "must use the agent 'judge'"),
        ([step("a"), step("b", objective="{{ results.a.conclusion }}")], {}, "not one of its dependencies"),
        ([step("a"), step("b", when="results.a.confidence > 0.5")], {}, "not one of its dependencies"),
        ([step("a", input_data={"order": "{{ context.card }}"})], {}, "not among the fields of 'reader'"),
        ([step("a", objective="{{ item }}")], {}, "has no for_each"),
        ([step("a", for_each="item.parts")], {}, "takes its for_each from item"),
        ([step("a", when="1 and 2")], {}, "not valid CEL"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_defect_is_reported_once_in_words(steps, rules, problem):
    (found,) = problems(steps, **rules)
    assert problem in found


@st.composite
def plans(draw):
    """Mostly edges to earlier subtasks, so that valid plans are common."""
    names = NAMES[: draw(st.integers(1, len(NAMES)))]
    graph = {name: [other for other in names[:index] if draw(st.booleans())] for index, name in enumerate(names)}
    for name, other in draw(st.lists(st.tuples(st.sampled_from(names), st.sampled_from(NAMES)), max_size=1)):
        graph[name].append(other)
    steps = [step(name, *graph[name], agent=draw(st.sampled_from(["reader", "judge"]))) for name in names]
    return draw(st.permutations(steps))


def ancestors(steps, name):
    found = {other for s in steps if s["subtask_id"] == name for other in s["dependencies"]}
    rest = [s for s in steps if s["subtask_id"] != name]
    return found.union(*(ancestors(rest, other) for other in found))


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(plans(), st.booleans())
def test_the_rules_agree_with_a_naive_reference(steps, ordered):
    agents = {s["subtask_id"]: s["agent_type"] for s in steps}
    before = {name: ancestors(steps, name) for name in agents}
    valid = all(name not in found and found <= agents.keys() for name, found in before.items())
    if valid and ordered:
        valid = all("reader" in map(agents.get, before[name]) for name in agents if agents[name] == "judge")
    assert (problems(steps, required_order=[["reader", "judge"]] * ordered) == []) == valid
