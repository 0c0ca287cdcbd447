"""Builds each command. This is the one place that decides who gets to see what."""

from collections import Counter
from typing import Any

from msgspec import structs

from planbus.core.calls import Writes
from planbus.core.codec import FORMAT
from planbus.core.commands import Classify, Command, Conclude, Execute, Plan, Summarize, Validate
from planbus.core.expressions import Path, fill, fill_text, parse_path, references
from planbus.core.limits import clip
from planbus.core.machine.decision import Decision
from planbus.core.machine.results import findings, in_brief, scope_of, standing_result, without_reasoning
from planbus.core.plans import Result
from planbus.core.states import FAILED, TERMINATED
from planbus.core.task import Job, Node


def brief(d: Decision, job: Job) -> tuple[str, Command]:
    """The role that does a job, and its command."""
    task = d.task
    head: dict[str, Any] = {
        "v": FORMAT,
        "task_id": task.task_id,
        "run": job.run,
        "turn": job.turn,
        "revision": task.revisions[0],
        "task_type": task.task_type,
        "at": task.as_of or task.accepted_at,
        "deadline": task.deadline,
    }
    if task.traceparent:
        head["traceparent"] = task.traceparent
    if job.avoid:
        head["avoid"] = list(job.avoid)
    if d.type.budget:
        head["spent"] = task.usage
    if job.node:
        return "agent", _execute(d, job, task.nodes[job.node], head)
    head["goal"] = task.goal
    match job.kind:
        case "classify":
            return "planner", Classify(**head, revisions=task.revisions, field_names=list(task.context))
        case "plan":
            return "planner", _plan(d, head)
        case "validate":
            assert task.proposal
            return "validator", Validate(**head, plan=task.proposal)
        case "summarize":
            results = {name: without_reasoning(result) for name, result in _results_of(d, job).items()}
            return "summarizer", Summarize(**head, digest=task.digest, results=results)
        case _:
            return "planner", _conclude(d, head)


def _results_of(d: Decision, job: Job) -> dict[str, Result]:
    nodes = d.task.nodes
    return {name: result for name in job.about if name in nodes and (result := nodes[name].result)}


def _plan(d: Decision, head: dict[str, Any]) -> Plan:
    task = d.task
    return Plan(
        **head,
        field_names=list(task.context),
        fields={name: task.context[name] for name in d.type.planner_fields if name in task.context},
        previous=task.proposal or task.plan,
        problems=task.problems,
        finished={node.id: in_brief(result) for node, result in findings(task) if not node.parent},
    )


def _conclude(d: Decision, head: dict[str, Any]) -> Conclude:
    """Failures, conflicts and the tally come from the machine, so no digest can lose them."""
    task = d.task
    failures = {n.id: clip(n.reason, 300) for n in task.nodes.values() if n.state in (FAILED, TERMINATED)}
    command = Conclude(**head, failures=failures, conflicts=task.conflicts, settled=task.agreed, digest=task.digest)
    if task.digest:
        conclusions = (result.conclusion for _, result in findings(task))
        command.tally = dict(Counter(conclusion for conclusion in conclusions if conclusion in d.type.conclusions))
    else:
        nodes = (node for node in task.nodes.values() if not node.items)
        command.results = {node.id: without_reasoning(node.result) for node in nodes if node.result}
    return command


def _execute(d: Decision, job: Job, node: Node, head: dict[str, Any]) -> Execute:
    task, subtask = d.task, node.subtask
    fields = d.pack.agents[node.agent].fields
    objective = subtask.objective
    data: dict[str, Any] = {name: task.context[name] for name in fields if name in task.context}
    inputs = {name: result for name in subtask.dependencies if (result := standing_result(d, name))}
    if subtask.for_each:
        _withhold(parse_path(subtask.for_each), data, inputs)
    if subtask.input_data or "{{" in objective:
        settable = set(fields) - d.pack.pinned_fields[node.agent]
        given = {name: value for name, value in subtask.input_data.items() if name in settable}
        scope = scope_of(d, node, references([objective, given]), fields)
        objective = objective if node.review else fill_text(objective, scope)
        data.update(fill(given, scope))
    command = Execute(
        **head,
        agent=node.agent,
        subtask_id=node.id,
        attempt=node.attempts,
        objective=objective,
        timeout_seconds=subtask.timeout_seconds,
        expected_output=subtask.expected_output,
        data=data,
        inputs=inputs,
        item=node.item,
    )
    if job.kind != "execute":
        command.reconsider = job.kind == "reconsider"
        command.disputed = {name: in_brief(result) for name, result in _results_of(d, job).items()}
        if task.draft:
            command.disputed["final answer"] = in_brief(task.draft)
    if node.agent in d.pack.writers:
        command.write_scope = task.write_scope or task.uid
        command.writes = task.writes.setdefault(node.id, Writes(task.epoch))
        command.rejected = task.rejected
    return command


def _withhold(source: Path, data: dict[str, Any], inputs: dict[str, Result]) -> None:
    """An item's subtask gets its item in place of the list, or a fan-out would cost the square of its length."""
    root, name, *rest = source
    if root == "context":
        data.pop(str(name), None)
    elif name in inputs and rest[:1] == ["output"] and len(rest) > 1:
        result = inputs[str(name)]
        inputs[str(name)] = structs.replace(result, output={k: v for k, v in result.output.items() if k != rest[1]})
