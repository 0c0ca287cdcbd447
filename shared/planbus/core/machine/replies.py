"""What the machine does when a worker answers."""

from msgspec import structs

from planbus.core.calls import Call
from planbus.core.facts import Failed, Finished, Paused, PlanChecked, PlanProposed, Progressed, Reply
from planbus.core.machine import concluding, jobs, planning, questions, scheduling, settling
from planbus.core.machine.decision import Decision
from planbus.core.machine.ending import end
from planbus.core.plans import HANDOVER, Result, Verdict
from planbus.core.states import FAILED, IN_PROGRESS, READY, SUCCEEDED, WAITING_APPROVAL
from planbus.core.task import Job, Task

ROLE_OF = {
    "classify": "planner", "plan": "planner", "conclude": "planner", "validate": "validator", "summarize": "summarizer",
}  # fmt: skip


def awaited(task: Task, fact: Reply) -> Job | None:
    """The job that a reply is for. A repeated or late reply has none."""
    job = task.jobs.get(fact.run)
    if job is None or job.turn != fact.turn or job.due:
        return None
    if isinstance(fact, Progressed) and job.started and all(call.key in job.reported for call in fact.calls):
        writes = task.writes.get(job.node)
        return job if fact.writing and writes and not writes.begun else None
    return job


def replied(d: Decision, job: Job, fact: Reply) -> None:
    task = d.task
    if fact.calls:
        _account(d, job, fact.calls)
    if fact.started_at and not job.started:
        job.started = True
        if job.node and not job.outdated and task.nodes[job.node].state is READY:
            jobs.show(d, job, IN_PROGRESS, "a worker started it")
    if isinstance(fact, Progressed):
        job.reported += tuple(call.key for call in fact.calls)
        if fact.writing and job.node in task.writes:
            task.writes[job.node].begun = True
        return
    del task.jobs[job.run]
    job.turn, job.reported = job.turn + 1, ()
    if job.stopping:
        _stopped(d, job, fact)
    elif isinstance(fact, Finished) and job.node and fact.result.conclusion == HANDOVER:
        _handed_over(d, job, fact.result)
    elif isinstance(fact, Finished):
        finished(d, job, fact.result, "the agent answered")
    elif isinstance(fact, PlanProposed) and job.kind == "plan":
        planning.propose(d, fact.plan)
    elif isinstance(fact, PlanChecked) and job.kind == "validate":
        planning.checked(d, fact.verdict)
    elif isinstance(fact, Paused) and fact.lost and job.node in task.writes:
        _after_a_loss(d, job, fact.epoch)
    elif isinstance(fact, Paused) and job.node:
        jobs.show(d, job, WAITING_APPROVAL, fact.reason)
        d.ask_person("write", fact.reason, subject=fact.write.key, subtask_id=job.node, write=fact.write, job=job)
    elif isinstance(fact, Failed):
        _failed(d, job, fact)
    else:
        give_up(d, job, f"its worker answered with {type(fact).__name__}")


def _account(d: Decision, job: Job, calls: list[Call]) -> None:
    for call in calls:
        if call.usage and call.key not in job.reported:
            d.task.usage.add(call.usage)
        if call.kind == "write" and call.status != "failed" and job.node in d.task.writes:
            # Copies, because a slice of a fact would keep the whole fact in memory.
            kept = structs.replace(call, input=call.input.copy(), output=call.output.copy())
            d.task.writes[job.node].made[call.key] = kept


def _after_a_loss(d: Decision, job: Job, epoch: str) -> None:
    """Whoever wrote before the loss had said so before it. If nobody has, the new epoch vouches for the subtask."""
    writes = d.task.writes[job.node]
    if not writes.begun:
        writes.epoch, writes.grants = epoch, dict.fromkeys(writes.grants, epoch)
    jobs.send(d, job, "the key store lost records", attempt=False)


def _stopped(d: Decision, job: Job, fact: Reply) -> None:
    """A sibling that finishes while a failed task winds down keeps its result. After a cancel, none does."""
    task = d.task
    node = None if job.outdated else task.nodes.get(job.node)
    failing = task.ending is not None and task.ending.state is FAILED
    answered = isinstance(fact, Finished) and job.kind == "execute" and fact.result.conclusion != HANDOVER
    if failing and answered and isinstance(fact, Finished) and node and node.state is IN_PROGRESS:
        scheduling.succeed(d, node, fact.result, "the agent answered")


def _handed_over(d: Decision, job: Job, result: Result) -> None:
    if job.kind == "execute":
        questions.hand_over(d, job, result)
    else:
        give_up(d, job, f"it handed over: {result.reason}")


def finished(d: Decision, job: Job, result: Result, cause: str) -> None:
    node = d.task.nodes.get(job.node)
    if node and node.state is READY:
        jobs.show(d, job, IN_PROGRESS, "a worker started it")
    if node and job.kind == "execute":
        scheduling.succeed(d, node, result, cause)
    elif node and job.kind == "reconsider":
        scheduling.record(d, node, result)
    elif node:
        node.result = result
        d.move(node, SUCCEEDED, cause)
        settling.reviewed(d, job, node, result)
    elif job.kind == "classify":
        planning.classified(d, result.conclusion)
    elif job.kind == "summarize":
        concluding.digested(d, result)
    elif job.kind == "conclude":
        concluding.concluded(d, result)
    else:
        give_up(d, job, "its worker answered with a result")


def _failed(d: Decision, job: Job, fact: Failed) -> None:
    if fact.cause == "budget":
        end(d, FAILED, fact.reason)
    elif ask_about_unknown_write(d, job):
        pass
    elif fact.cause == "bad_answer" and job.kind != "review":
        jobs.show(d, job, WAITING_APPROVAL, fact.reason)
        who = f"subtask {job.node!r}" if job.node else f"the {ROLE_OF[job.kind]}"
        subject = d.task.proposal.plan_id if job.kind == "validate" and d.task.proposal else ""
        reason = f"{who} gave no usable answer: {fact.reason}"
        d.ask_person("takeover", reason, subject=subject, subtask_id=job.node, raw_answer=fact.raw_answer, job=job)
    elif fact.cause == "bad_answer" or not jobs.try_again(d, job, fact):
        give_up(d, job, fact.reason, fact.raw_answer)


def ask_about_unknown_write(d: Decision, job: Job) -> bool:
    """A write with an unknown result is repeated only if its tool is idempotent. Otherwise a person is asked."""
    writes = d.task.writes.get(job.node)
    for call in writes.made.values() if writes else ():
        if call.status == "unknown" and not call.repeatable:
            reason = f"it is unknown whether the write {call.name} took effect: {call.error}"
            jobs.show(d, job, WAITING_APPROVAL, reason)
            d.ask_person("unknown_write", reason, subject=call.key, subtask_id=job.node, write=call, job=job)
            return True
    return False


def give_up(d: Decision, job: Job, reason: str, raw_answer: str = "") -> None:
    task = d.task
    if job.kind == "execute":
        scheduling.give_up(d, task.nodes[job.node], reason, job)
    elif job.kind == "review":
        node = task.nodes[job.node]
        asked, node.reason = node.reason, reason
        d.move(node, FAILED, reason)
        settling.hand_to_person(d, job, f"{asked}; the reviewer failed: {reason}", raw_answer)
    elif job.kind == "validate" and task.edited:
        planning.checked(d, Verdict(False, [f"it could not check the edit: {reason}"]))
    elif job.kind != "reconsider":  # an agent that cannot answer again stands by its first answer
        end(d, FAILED, f"the {ROLE_OF[job.kind]} failed: {reason}")
