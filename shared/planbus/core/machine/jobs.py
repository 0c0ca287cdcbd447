"""Sending jobs, and trying them again. This is the only layer in planbus that retries."""

from zlib import crc32

from planbus.core import limits
from planbus.core.codec import encode
from planbus.core.commands import Classify, Command, Execute, Plan
from planbus.core.expressions import ExpressionError, parse_path
from planbus.core.facts import Failed
from planbus.core.machine import questions
from planbus.core.machine.briefs import brief
from planbus.core.machine.decision import Decision, Order
from planbus.core.states import READY, WAITING_DEPENDENCY, State
from planbus.core.task import Job, Node

ROLE_RETRIES = 2
FIRST_BACKOFF_SECONDS = 0.5
LONGEST_BACKOFF_SECONDS = 30
PROBE_SECONDS = 3


def send(d: Decision, job: Job, cause: str, *, attempt: bool = True) -> None:
    """Issue a job's next command. A job with no `run` starts from scratch; one that has it resumes its calls."""
    task = d.task
    if not job.run:
        job.run, job.turn = f"{task.uid}.{task.next_number()}", 0
    job.due, job.started = 0, False
    if job.node:
        task.nodes[job.node].attempts += attempt
        job.agent = task.nodes[job.node].agent
        show(d, job, READY, cause)
    try:
        role, command = brief(d, job)
    except ExpressionError as error:
        d.broken.append((job, str(error)))
        return
    if isinstance(command, Execute) and d.pack.agents[job.agent].person:
        questions.ask(d, job, command)
        return
    body = encode(command)
    if len(body) > limits.COMMAND_BYTES:
        d.broken.append((job, f"its input is {len(body)} bytes, and the limit is {limits.COMMAND_BYTES}"))
        return
    task.jobs[job.run] = job
    d.orders.append(Order(role, job.agent, job.run, job.turn, body, job.node, *_fields_of(command)))


def _fields_of(command: Command) -> tuple[list[str], list[str]]:
    if isinstance(command, Execute):
        return list(command.data), []
    seen = list(command.fields) if isinstance(command, Plan) else []
    return seen, command.field_names if isinstance(command, Plan | Classify) else []


def show(d: Decision, job: Job, state: State, cause: str) -> None:
    """Let a subtask's state follow its job. One that is only being asked again keeps its result, and its state."""
    if job.node and job.kind != "reconsider":
        d.move(d.task.nodes[job.node], state, cause)


def try_again(d: Decision, job: Job, fact: Failed) -> bool:
    """Retry, switch to a fallback or wait for the dependency. False if none of those is left."""
    job.last_error = limits.clip(fact.reason, 300)
    if fact.cause in ("error", "timeout", "unavailable"):
        job.failures += 1
        if job.failures <= (d.task.nodes[job.node].subtask.max_retries if job.node else ROLE_RETRIES):
            backoff = min(FIRST_BACKOFF_SECONDS * 2 ** (job.failures - 1), LONGEST_BACKOFF_SECONDS)
            job.outage_since = 0
            if fact.cause == "error":
                job.run, job.turn = f"{d.task.uid}.{d.task.next_number()}", 0
            _sleep(d, job, backoff, fact.retry_after)
            show(d, job, READY, f"will retry: {fact.reason}")
            return True
    if _switch(d, job, fact):
        return True
    if fact.cause == "outage":
        job.outage_since = job.outage_since or d.task.now
        waited = (d.task.now - job.outage_since) / 1000
        if waited < d.type.outage_wait_seconds:
            _sleep(d, job, min(max(PROBE_SECONDS, waited / 4), LONGEST_BACKOFF_SECONDS), fact.retry_after)
            show(d, job, WAITING_DEPENDENCY, fact.reason)
            return True
    return False


def _switch(d: Decision, job: Job, fact: Failed) -> bool:
    dependency = fact.dependency
    can_switch = dependency.startswith(("model:", "tool:")) and dependency not in job.avoid
    if can_switch and d.pack.dependency(dependency).fallback:
        job.avoid += (dependency,)
        cause = f"switched to the fallback of {dependency}"
    elif job.kind in ("execute", "review") and _agent_can_hand_over(d, job):
        node = d.task.nodes[job.node]
        node.fallback = d.pack.agents[node.agent].fallback or ""
        job.run, cause = "", f"switched to the fallback agent {node.fallback}"
    else:
        return False
    job.failures = job.outage_since = 0
    send(d, job, f"{cause}: {fact.reason}")
    return True


def _agent_can_hand_over(d: Decision, job: Job) -> bool:
    """Only once, and never after a write: another agent might do the same thing with another tool."""
    node = d.task.nodes[job.node]
    writes = d.task.writes.get(job.node)
    wrote = writes is not None and any(call.status != "refused" for call in writes.made.values())
    fallback = d.pack.agents[node.agent].fallback
    return not node.fallback and not wrote and fallback is not None and _may_see_item(d, node, fallback)


def _may_see_item(d: Decision, node: Node, agent: str) -> bool:
    """An item of a list in the context is part of that field."""
    source = parse_path(node.subtask.for_each) if node.subtask.for_each else None
    return source is None or source[0] != "context" or source[1] in d.pack.agents[agent].fields


def _sleep(d: Decision, job: Job, seconds: float, at_least: float) -> None:
    task = d.task
    jitter = crc32(f"{job.run}.{job.turn}".encode()) % 1000 / 1000  # spread out, yet the same in every fold
    job.due = task.now + 1 + int(1000 * max(seconds * (0.5 + jitter), at_least + seconds * jitter / 2))
    task.jobs[job.run] = job
    task.wake = min(task.wake, job.due)


def wake_sleepers(d: Decision) -> None:
    task = d.task
    for job in [job for job in task.jobs.values() if 0 < job.due <= task.now]:
        del task.jobs[job.run]
        send(d, job, "probing the dependency" if job.outage_since else "retrying", attempt=not job.outage_since)
    task.wake = min([task.deadline, *(job.due for job in task.jobs.values() if job.due)])
