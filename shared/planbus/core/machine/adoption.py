"""Lays a valid plan over the task's subtasks. Finished and untouched work stays as it is."""

from collections import defaultdict

from msgspec import structs

from planbus.core.facts import Kept
from planbus.core.machine.decision import Decision
from planbus.core.plans import ExecutionPlan, SubTask
from planbus.core.states import ENDED, FAILED, PLANNING, SKIPPED, TERMINATED
from planbus.core.task import Node, Task


def with_finished_work(task: Task, plan: ExecutionPlan) -> ExecutionPlan:
    """A new plan, in which the subtasks that have finished stand as they ran."""
    finished = {n.id: n.subtask for n in task.nodes.values() if n.result and not n.parent and not n.review}
    if not finished:
        return plan
    kept = [
        structs.replace(s, dependencies=[name for name in s.dependencies if name in finished])
        for s in finished.values()
    ]
    kept = [s if s == finished[s.subtask_id] else _plain(s) for s in kept]
    # One that reuses a finished ID for another agent stays in, so that the rules report the duplicate.
    new = [
        s for s in plan.subtasks if s.subtask_id not in finished or s.agent_type != finished[s.subtask_id].agent_type
    ]
    return structs.replace(plan, subtasks=kept + new)


def _plain(subtask: SubTask) -> SubTask:
    """A finished subtask that lost a skipped dependency must not refer to it."""
    objective = subtask.objective.replace("{{", "{ {")
    return structs.replace(subtask, objective=objective, when=None, for_each=None, input_data={})


def _with_dependents(task: Task, names: set[str]) -> set[str]:
    """What went ahead because one of these had ended must wait for it again, unless it has finished."""
    dependents: defaultdict[str, list[str]] = defaultdict(list)
    for node in task.nodes.values():
        if node.begun and not (node.result or node.parent):
            for name in node.subtask.dependencies:
                dependents[name].append(node.id)
    found = list(names)
    for name in found:
        found += dependents.pop(name, ())
    return set(found)


def take_back(d: Decision, names: set[str]) -> None:
    """Stop these subtasks and their items, and put them back to be started afresh."""
    task = d.task
    names = _with_dependents(task, names)
    nodes = [task.nodes[name] for name in task.nodes if name in names]
    names = names | {item for node in nodes for item in node.items}
    for job in [job for job in task.jobs.values() if job.node in names]:
        job.outdated = True
        d.stop(job)
    for ticket in [ticket for ticket in task.tickets.values() if ticket.subtask_id in names]:
        del task.tickets[ticket.ticket_id]
    for node in nodes:
        for item in [task.nodes.pop(name) for name in node.items]:
            if item.result:
                task.kept[item.id] = Kept(item.subtask, item.result, item.item)
                task.disputed = True  # the count of who agrees must be taken again
            else:
                d.move(item, TERMINATED, "the plan changed")
        d.move(node, PLANNING, "the plan changed")
        task.nodes[node.id] = Node(node.id, node.subtask, PLANNING, node.attempts)


def adopt(d: Decision, plan: ExecutionPlan, plan_hash: str, *, retry_failed: bool) -> None:
    task = d.task
    planned = {subtask.subtask_id: subtask for subtask in plan.subtasks}
    if task.nodes:
        _clear_the_way(d, planned, retry_failed)
    for name, subtask in planned.items():
        if name in task.nodes:
            task.nodes[name].subtask = subtask
        else:
            task.nodes[name] = Node(name, subtask)
    task.plan, task.plan_hash = plan, plan_hash
    link(task)


def _clear_the_way(d: Decision, planned: dict[str, SubTask], retry_failed: bool) -> None:
    task = d.task
    again = {SKIPPED, TERMINATED, FAILED} if retry_failed else set()
    unfinished = [node for node in task.nodes.values() if not (node.result or node.parent or node.review)]
    stale = {
        node.id
        for node in unfinished
        if node.subtask != planned.get(node.id)
        or node.state in again
        or any(task.nodes[item].state in again for item in node.items)
    }
    take_back(d, stale)
    for node in unfinished:
        if node.id not in planned:
            d.move(task.nodes.pop(node.id), TERMINATED, "removed from the plan")


def link(task: Task) -> None:
    """Work out again who waits for whom."""
    nodes = task.nodes
    dependents: defaultdict[str, list[str]] = defaultdict(list)
    task.ready, task.held, task.taken, task.unfinished = [], [], 0, 0
    for node in nodes.values():
        if node.state in ENDED or node.review:
            continue
        task.unfinished += 1
        awaited = [name for name in node.items or node.subtask.dependencies if nodes[name].state not in ENDED]
        if (node.begun or node.parent) and not node.items:
            awaited = []
        node.waiting = len(awaited)
        for name in awaited:
            dependents[name].append(node.id)
        if not awaited and (node.items or not node.begun):
            task.ready.append(node.id)
    for node in nodes.values():
        node.dependents = tuple(dependents.get(node.id, ()))
