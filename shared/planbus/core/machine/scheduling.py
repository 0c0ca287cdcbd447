"""Dataflow: a subtask starts the moment its own dependencies have ended."""

from planbus.core.expressions import ExpressionError, condition, follow, parse_path
from planbus.core.machine import jobs
from planbus.core.machine.decision import Decision
from planbus.core.machine.ending import end
from planbus.core.machine.results import scope_of, sum_of
from planbus.core.plans import Result
from planbus.core.states import (
    FAILED,
    SKIPPED,
    SUCCEEDED,
    TERMINATED,
    WAITING_APPROVAL,
    WAITING_DEPENDENCY,
    State,
)
from planbus.core.task import Job, Node


def start_ready(d: Decision) -> None:
    task = d.task
    while task.taken < len(task.ready) and task.released and not task.ending and len(task.jobs) < d.type.max_parallel:
        task.taken += 1
        node = task.nodes[task.ready[task.taken - 1]]
        try:
            _start(d, node)
        except ExpressionError as error:
            give_up(d, node, str(error))
    if task.taken == len(task.ready):
        task.ready.clear()
        task.taken = 0


def _start(d: Decision, node: Node) -> None:
    task, subtask = d.task, node.subtask
    if node.items:
        _gather(d, node)
        return
    if task.disputed and node.agent in d.pack.writers:
        task.held.append(node.id)  # nothing acts on findings that are in doubt
        d.move(node, WAITING_DEPENDENCY, "waits for a conflict to be settled")
        return
    node.begun = True
    if not node.parent:
        states = {task.nodes[name].state for name in subtask.dependencies}
        if FAILED in states or TERMINATED in states:
            finish(d, node, TERMINATED, "a dependency did not succeed")
            return
        if states == {SKIPPED}:
            finish(d, node, SKIPPED, "all its dependencies were skipped")
            return
        if subtask.when and not _holds(d, node, subtask.when):
            finish(d, node, SKIPPED, "its when is false")
            return
        if subtask.for_each:
            _fan_out(d, node, subtask.for_each)
            return
    kept = task.kept.pop(node.id, None)
    if kept and kept.subtask == subtask and kept.item == node.item:
        succeed(d, node, kept.result, "kept from an earlier run")
    else:
        jobs.send(d, Job("execute", node.id), "its dependencies ended" if subtask.dependencies else "the plan started")


def _holds(d: Decision, node: Node, when: str) -> bool:
    test = condition(when)
    return test.holds(scope_of(d, node, test.reads, d.task.context))


def _fan_out(d: Decision, node: Node, for_each: str) -> None:
    task, path = d.task, parse_path(for_each)
    items = follow(path, scope_of(d, node, [path], d.pack.agents[node.agent].fields))
    if items is None or items == []:
        finish(d, node, SKIPPED, f"{for_each} is empty")
        return
    if not isinstance(items, list):
        raise ExpressionError(f"{for_each} is not a list")
    if len(task.nodes) + len(items) > d.type.max_subtasks:
        raise ExpressionError(f"{for_each} has {len(items)} items, past the limit of {d.type.max_subtasks} subtasks")
    node.items = tuple(f"{node.id}[{index}]" for index in range(len(items)))
    node.waiting = len(items)
    for name, item in zip(node.items, items, strict=True):
        task.nodes[name] = Node(name, node.subtask, parent=node.id, item=item, dependents=(node.id,))
    task.unfinished += len(items)
    task.ready.extend(node.items)
    d.move(node, WAITING_DEPENDENCY, f"waits for its {len(items)} items")


def _gather(d: Decision, node: Node) -> None:
    results = [d.task.nodes[name].result for name in node.items]
    if any(results):
        total = sum_of(results)
        node.result = Result(total.conclusion, total.confidence)  # readers get the items from the items themselves
        finish(d, node, SUCCEEDED, "its items ended")
    elif all(d.task.nodes[name].state is SKIPPED for name in node.items):
        finish(d, node, SKIPPED, "all its items were skipped")
    else:
        finish(d, node, FAILED, "none of its items succeeded")


def succeed(d: Decision, node: Node, result: Result, cause: str) -> None:
    record(d, node, result)
    finish(d, node, SUCCEEDED, cause)


def record(d: Decision, node: Node, result: Result) -> None:
    """Keep a finding, and notice at once if it is unsure or contradicts another."""
    task = d.task
    node.result = result
    task.undigested.append(node.id)
    if result.confidence < d.type.min_confidence:
        task.disputed = True
    elif result.conclusion in d.type.conclusions:
        task.agreed = task.agreed or result.conclusion
        task.disputed |= task.agreed != result.conclusion


def finish(d: Decision, node: Node, state: State, cause: str) -> None:
    task = d.task
    d.move(node, state, cause)
    node.reason = "" if state is SUCCEEDED else cause
    task.unfinished -= 1
    for name in node.dependents:
        dependent = task.nodes[name]
        dependent.waiting -= 1
        if not dependent.waiting:
            task.ready.append(name)


def give_up(d: Decision, node: Node, reason: str, job: Job | None = None) -> None:
    """A subtask has failed for good: apply the plan's fallback strategy."""
    task = d.task
    assert task.plan
    strategy, told = task.plan.fallback_strategy, f"subtask {node.id!r} failed: {reason}"
    if strategy == "human":
        d.move(node, WAITING_APPROVAL, reason)
        d.ask_person("failure", told, subtask_id=node.id, job=job)
        return
    finish(d, node, FAILED, reason)
    if strategy == "replan" and (task.replanning or task.replans < d.type.max_replans):
        if not task.replanning:
            task.replans += 1
            task.problems = []
        task.replanning, task.released = True, False
        task.problems = [*task.problems[:20], told]
    elif strategy != "continue":
        end(d, FAILED, told)
