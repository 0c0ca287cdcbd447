"""What people do to a task. Each action is checked in full before it changes anything."""

from msgspec import Raw, structs

from planbus.core.calls import write_hash
from planbus.core.codec import encode
from planbus.core.facts import Action, Approved, Cancelled, Edited, Rejected, Resolved
from planbus.core.machine import jobs, planning, questions, replies, scheduling, settling
from planbus.core.machine.adoption import take_back, with_finished_work
from planbus.core.machine.decision import Decision, RefusedActionError
from planbus.core.machine.ending import end, succeed
from planbus.core.plans import ExecutionPlan, Result, Verdict
from planbus.core.rules import check_plan
from planbus.core.states import SKIPPED, TERMINATED
from planbus.core.task import Job, Ticket


def acted(d: Decision, fact: Action) -> None:
    task = d.task
    if task.ending:
        raise RefusedActionError("the task is already ending")
    if isinstance(fact, Cancelled):
        end(d, TERMINATED, _signed("cancelled", fact))
    elif isinstance(fact, Edited):
        _edit(d, fact)
    elif isinstance(fact, Approved | Rejected | Resolved):
        ticket = task.tickets.get(fact.ticket_id)
        if ticket is None:
            raise RefusedActionError(f"ticket {fact.ticket_id} is not open: it was answered, or the plan has changed")
        if fact_is := _what_is_wrong(d, ticket, fact):
            raise RefusedActionError(fact_is)
        del task.tickets[ticket.ticket_id]
        if isinstance(fact, Approved):
            _approve(d, ticket, fact)
        elif isinstance(fact, Rejected):
            _reject(d, ticket, fact)
        else:
            _resolve(d, ticket, fact)


def choices_for(ticket: Ticket) -> tuple[str, ...]:
    """The answers that a ticket takes, beside `reject`."""
    match ticket.kind, ticket.job.kind if ticket.job else None:
        case ("plan" | "write", _):
            return ("approve",)
        case ("unknown_write", _):
            return ("applied", "retry")
        case ("conflict", _):
            return ("answer",)
        case ("question", "execute"):
            return ("answer", "skip")
        case ("question", _) | ("handover", None):
            return ("answer",)
        case ("failure" | "handover", _) | ("takeover", "execute"):
            return ("answer", "retry", "skip")
        case ("takeover", "plan"):
            return ("answer", "retry", "plan")
        case ("takeover", "validate"):
            return ("answer", "retry", "approve")
        case _:
            return ("answer", "retry")


def _what_is_wrong(d: Decision, ticket: Ticket, fact: Approved | Rejected | Resolved) -> str:
    if isinstance(fact, Rejected):
        return ""
    how = fact.how if isinstance(fact, Resolved) else "approve"
    if how not in choices_for(ticket):
        return f"ticket {ticket.ticket_id} takes {' or '.join(choices_for(ticket))}, and not {how}"
    if isinstance(fact, Approved):
        return "" if fact.subject == ticket.subject else f"the approval is for {fact.subject}, not {ticket.subject}"
    if how == "plan":
        plan = fact.plan and with_finished_work(d.task, fact.plan)
        return "; ".join(check_plan(plan, d.pack, d.type)) if plan else "the plan is missing"
    if how != "answer":
        return ""
    if fact.result is None:
        return "the conclusion is missing"
    choices = conclusions_for(d, ticket)
    return (
        f"the conclusion must be one of {', '.join(choices)}"
        if choices and fact.result.conclusion not in choices
        else ""
    )


def conclusions_for(d: Decision, ticket: Ticket) -> list[str]:
    kind = ticket.job.kind if ticket.job else None
    if kind == "classify":
        return list(planning.type_choices(d.revisions, d.task.revisions))
    ruling = ticket.kind == "conflict" or (ticket.kind == "question" and kind == "review")
    if kind in ("plan", "validate", "conclude") or (ruling and settling.needs_a_choice(d)):
        return d.type.conclusions
    person = d.pack.agents[ticket.job.agent].person if ticket.kind == "question" and ticket.job else None
    return person.conclusions if person else []


def _signed(verb: str, fact: Action) -> str:
    return f"{verb} by {fact.actor}" + (f": {fact.note}" if fact.note else "")


def _approve(d: Decision, ticket: Ticket, fact: Approved) -> None:
    cause = _signed("approved", fact)
    if ticket.kind == "plan":
        planning.release(d, cause)
    elif ticket.kind == "takeover":
        planning.checked(d, Verdict(True))
    else:
        d.task.writes[ticket.subtask_id].grants[ticket.subject] = d.task.epoch
        _resume(d, ticket, cause)


def _reject(d: Decision, ticket: Ticket, fact: Rejected) -> None:
    cause = _signed("rejected", fact)
    if ticket.kind == "write" and ticket.write:
        d.task.rejected.append(write_hash(ticket.write.name, ticket.write.input))
        _resume(d, ticket, cause)
    else:
        end(d, TERMINATED, cause)


def _resume(d: Decision, ticket: Ticket, cause: str) -> None:
    assert ticket.job
    if not replies.ask_about_unknown_write(d, ticket.job):
        jobs.send(d, ticket.job, cause, attempt=False)


def _resolve(d: Decision, ticket: Ticket, fact: Resolved) -> None:
    task, job, cause = d.task, ticket.job, _signed("resolved", fact)
    if ticket.kind == "unknown_write":
        writes = task.writes[ticket.subtask_id]
        call = writes.made.pop(ticket.subject)
        if fact.how == "applied":
            output = Raw(encode(fact.result.output if fact.result else {}))
            writes.made[call.key] = structs.replace(call, status="done", error="", output=output)
        else:
            writes.grants[call.key] = task.epoch
        _resume(d, ticket, cause)
    elif fact.how == "plan" and fact.plan:
        planning.propose(d, fact.plan)
    elif fact.how == "skip":
        scheduling.finish(d, task.nodes[ticket.subtask_id], SKIPPED, cause)
    elif fact.how == "retry" and job:
        task.plans = 0
        jobs.send(d, Job(job.kind, job.node, about=job.about), cause)
    elif fact.how == "retry":
        task.nodes[ticket.subtask_id].begun = False
        task.ready.append(ticket.subtask_id)
    elif fact.result:
        _answer(d, ticket, structs.replace(fact.result, reason=fact.result.reason or cause), fact)


def _answer(d: Decision, ticket: Ticket, result: Result, fact: Resolved) -> None:
    if ticket.kind == "conflict":
        d.task.ruled_by_person = result.conclusion in d.type.conclusions or (
            not d.task.unfinished and not d.type.conclusions
        )
        settling.rule(d, result, fact.actor)
    elif ticket.job and ticket.job.kind in ("plan", "validate", "conclude"):
        succeed(d, result)
    elif ticket.kind == "handover" and not ticket.subtask_id:
        succeed(d, questions.for_visitor(d, ticket, result))
    else:
        if ticket.subtask_id:
            result = questions.for_visitor(d, ticket, result)
            d.task.nodes[ticket.subtask_id].asked_again = True  # the agent is not asked to defend a person's answer
        replies.finished(d, ticket.job or Job("execute", ticket.subtask_id), result, _signed("answered", fact))


def _edit(d: Decision, fact: Edited) -> None:
    task = d.task
    if task.plan is None or task.proposal or any(job.kind == "plan" for job in _jobs(d)):
        raise RefusedActionError("the plan is being written or checked; edit it when that is done")
    if fact.plan_hash != task.plan_hash:
        raise RefusedActionError(f"the edit is for plan {fact.plan_hash}, and the plan is now {task.plan_hash}")
    if task.draft or any(job.kind == "conclude" for job in _jobs(d)):
        raise RefusedActionError("every subtask has ended, and the final answer is being written")
    before = {subtask.subtask_id: subtask for subtask in task.plan.subtasks}
    after = {name: s for name, s in before.items() if name not in fact.remove} | {s.subtask_id: s for s in fact.put}
    changed = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
    problems = [f"the plan has no subtask {name!r}" for name in fact.remove if name not in before]
    for node in task.nodes.values():
        if node.id in changed and (node.result or node.review):
            problems.append(f"subtask {node.id!r} has finished, and finished work is kept")
    plan: ExecutionPlan = structs.replace(task.plan, subtasks=list(after.values()))
    if problems := problems or check_plan(plan, d.pack, d.type) or ([] if changed else ["the edit changes nothing"]):
        raise RefusedActionError("; ".join(problems))
    take_back(d, changed)
    planning.propose_edit(d, plan)


def _jobs(d: Decision) -> list[Job]:
    return [*d.task.jobs.values(), *(ticket.job for ticket in d.task.tickets.values() if ticket.job)]
