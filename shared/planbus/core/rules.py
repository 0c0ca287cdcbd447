"""The rules that every plan must pass, whoever wrote it."""

from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import islice, pairwise

from planbus.core import limits
from planbus.core.codec import encode
from planbus.core.expressions import ExpressionError, Path, condition, parse_path, references
from planbus.core.pack import Pack, TaskType
from planbus.core.plans import ExecutionPlan, SubTask

MOST_PROBLEMS = 50


def check_plan(plan: ExecutionPlan, pack: Pack, task_type: TaskType) -> list[str]:
    """Each problem as a sentence that a planner or a person can act on. None means that the plan is valid."""
    if not plan.subtasks:
        return ["the plan has no subtasks"]
    if len(plan.subtasks) > task_type.max_subtasks:
        return [f"the plan has {len(plan.subtasks)} subtasks, and the limit is {task_type.max_subtasks}"]
    if len(encode(plan)) > limits.PLAN_BYTES:
        return [f"the plan is larger than {limits.PLAN_BYTES} bytes"]
    return [limits.clip(problem, 1000) for problem in islice(_problems(plan, pack, task_type), MOST_PROBLEMS)]


def _problems(plan: ExecutionPlan, pack: Pack, task_type: TaskType) -> Iterator[str]:
    ids = Counter(subtask.subtask_id for subtask in plan.subtasks)
    yield from (f"the subtask ID {name!r} is used {count} times" for name, count in ids.items() if count > 1)
    allowed = pack.agents_of(task_type)
    for subtask in plan.subtasks:
        for problem in _subtask_problems(subtask, ids, allowed, pack):
            yield f"subtask {subtask.subtask_id!r} {problem}"

    used = {subtask.agent_type for subtask in plan.subtasks}
    yield from (f"the plan must use the agent {name!r}" for name in task_type.required_agents if name not in used)

    graph = {s.subtask_id: [d for d in s.dependencies if d in ids and d != s.subtask_id] for s in plan.subtasks}
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        yield f"the dependencies form a cycle: {' -> '.join(error.args[1])}"
        return
    agents = {subtask.subtask_id: subtask.agent_type for subtask in plan.subtasks}
    for first, then in (pair for chain in task_type.required_order for pair in pairwise(chain)):
        after_first: set[str] = set()
        for name in order:
            if any(agents[dependency] == first or dependency in after_first for dependency in graph[name]):
                after_first.add(name)
            elif agents[name] == then:
                yield f"subtask {name!r} uses {then!r}, so it must come after a subtask of {first!r}"


def _subtask_problems(subtask: SubTask, ids: Counter[str], allowed: list[str], pack: Pack) -> Iterator[str]:
    name = subtask.subtask_id
    if not 0 < len(name) <= limits.SUBTASK_ID_CHARS or not name.isprintable() or "[" in name:
        yield f"needs an ID of 1 to {limits.SUBTASK_ID_CHARS} printable characters, without '['"
    if subtask.agent_type not in pack.agents:
        yield f"uses the unknown agent {subtask.agent_type!r}; choose from: {', '.join(allowed)}"
    elif subtask.agent_type not in allowed:
        yield f"uses {subtask.agent_type!r}, which this task type may not use; choose from: {', '.join(allowed)}"
    for dependency in subtask.dependencies:
        if dependency == name:
            yield "depends on itself"
        elif dependency not in ids:
            yield f"depends on {dependency!r}, which is missing from the plan"
    for field in subtask.input_data:
        if field in pack.pinned_fields.get(subtask.agent_type, ()):
            yield f"sets {field!r} in input_data, which its tools or memory take from the context"
    if subtask.input_data and limits.too_deep(subtask.input_data, encode(subtask.input_data)):
        yield f"nests its input_data deeper than {limits.NESTING} levels"
        return
    try:
        yield from _reference_problems(subtask, pack)
    except ExpressionError as error:
        yield f"has a bad expression: {error}"


def _reference_problems(subtask: SubTask, pack: Pack) -> Iterator[str]:
    given: list[Path] = [*references(subtask.objective), *references(subtask.input_data)]
    agent = pack.agents.get(subtask.agent_type)
    own = agent.reads if agent else []
    if not subtask.for_each and any(path[0] == "item" for path in given + own):
        yield "refers to item, but has no for_each"
    if subtask.for_each:
        given.append(parse_path(subtask.for_each))
        if given[-1][0] == "item":
            yield "takes its for_each from item; name a list in results or context"
    tested = condition(subtask.when).reads if subtask.when else []
    for path in given + tested + own:
        if path[0] == "results" and len(path) > 1 and path[1] not in subtask.dependencies:
            yield f"refers to the result of {path[1]!r}, which is not one of its dependencies"
    for path in given:
        if agent and path[0] == "context" and path[1] not in agent.fields:
            yield f"refers to context.{path[1]}, which is not among the fields of {subtask.agent_type!r}"
