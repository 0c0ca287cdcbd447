"""Results as others get to read them."""

from collections.abc import Iterable
from typing import Any

from msgspec import structs

from planbus.core.codec import decode
from planbus.core.expressions import Path
from planbus.core.limits import clip
from planbus.core.machine.decision import Decision
from planbus.core.plans import Result
from planbus.core.task import Node, Task

SKIPPED_RESULT: dict[str, Any] = {"conclusion": None, "confidence": 0.0, "evidence": [], "reason": "", "output": {}}


def findings(task: Task) -> Iterable[tuple[Node, Result]]:
    """What single sub-agents found: neither the sum of a `for_each` nor a review."""
    return ((node, node.result) for node in task.nodes.values() if node.result and not node.items and not node.review)


def in_brief(result: Result) -> Result:
    return Result(clip(result.conclusion, 1000), result.confidence, [clip(line, 500) for line in result.evidence[:20]])


def without_reasoning(result: Result) -> Result:
    return structs.replace(result, reason="")


def standing_result(d: Decision, name: str) -> Result | None:
    """The result that later subtasks build on. A ruling replaces what it overruled, and what was unsure."""
    node = d.task.nodes.get(name)
    if node is None:
        return None
    result, ruling = node.result, d.task.ruling
    if result and node.items:
        if name not in d.sums:
            d.sums[name] = sum_of([standing_result(d, item) for item in node.items])
        return d.sums[name]
    if not (result and ruling and node.settled):
        return result
    choices = d.type.conclusions
    overruled = result.conclusion != ruling.conclusion and result.conclusion in choices and ruling.conclusion in choices
    if overruled or result.confidence < d.type.min_confidence:
        return structs.replace(ruling, output=result.output | ruling.output)
    return result


def sum_of(items: list[Result | None]) -> Result:
    """The result of a `for_each`."""
    results = [result for result in items if result]
    conclusions = {result.conclusion for result in results}
    return Result(
        conclusion=conclusions.pop() if len(conclusions) == 1 else f"{len(results)} results",
        confidence=min((result.confidence for result in results), default=1.0),
        output={"results": [structs.asdict(result) for result in results]},
    )


def scope_of(d: Decision, node: Node, paths: Iterable[Path], fields: Iterable[str]) -> dict[str, Any]:
    """The values that some paths read, out of a subtask's dependencies and the given context fields."""
    task = d.task
    scope: dict[str, Any] = {"context": {}, "results": {}, "item": node.item}
    for path in paths:
        if path[0] == "context":
            for name in fields:
                if name in task.context and path[1:2] in ((), (name,)):
                    scope["context"][name] = decode(task.context[name])
        elif path[0] == "results":
            for name in node.subtask.dependencies:
                if path[1:2] in ((), (name,)):
                    result = standing_result(d, name)
                    scope["results"][name] = structs.asdict(result) if result else SKIPPED_RESULT
    return scope
