"""From a goal to a plan that may run: classify, plan, validate, approve."""

from collections.abc import Iterable

from msgspec import structs

from planbus.core.codec import fingerprint
from planbus.core.facts import Seed
from planbus.core.machine import jobs, questions
from planbus.core.machine.adoption import adopt, link, with_finished_work
from planbus.core.machine.decision import Decision, Revisions
from planbus.core.machine.ending import end
from planbus.core.plans import ExecutionPlan, Verdict
from planbus.core.rules import check_plan
from planbus.core.states import FAILED, READY, WAITING_APPROVAL, WAITING_DEPENDENCY
from planbus.core.task import Job


def type_choices(revisions: Revisions, candidates: Iterable[str]) -> dict[str, tuple[str, str]]:
    """The labels that a task with no type may be given, each with its revision and task type."""
    found = [(revision, name) for revision in candidates for name in revisions[revision].tasks]
    names = [name for _, name in found]
    return {n if names.count(n) == 1 else f"{revisions[r].name}/{n}": (r, n) for r, n in found}


def begin(d: Decision, seed: Seed | None) -> None:
    task = d.task
    task.wake = task.deadline = task.accepted_at + int(d.type.deadline_seconds * 1000)
    task.goal = task.goal or d.type.goal
    if not task.task_type:
        jobs.send(d, Job("classify"), "")
    elif questions.WANTS_PERSON in task.context and d.pack.is_chat(task.task_type):
        questions.visitor_asks(d)
    elif d.type.plan and not (d.pack.validator and d.type.asks("validator")):
        # A revision is published only if its playbooks pass the rules.
        _accept(d, d.type.plan, d.type.plan_hash)
    elif plan := d.type.plan or (seed and seed.plan):
        propose(d, plan)
    else:
        jobs.send(d, Job("plan"), "")


def classified(d: Decision, label: str) -> None:
    choices = type_choices(d.revisions, d.task.revisions)
    if label not in choices:
        end(d, FAILED, f"the goal fits none of the task types: {', '.join(choices)}")
        return
    revision, d.task.task_type = choices[label]
    d.task.revisions = [revision]
    d.find_type()
    begin(d, None)


def propose(d: Decision, plan: ExecutionPlan) -> None:
    task = d.task
    task.plans += 1
    plan = with_finished_work(task, plan)
    task.proposal = plan if plan.plan_id else structs.replace(plan, plan_id=f"plan-{task.next_number()}")
    jobs.send(d, Job("validate"), "")


def propose_edit(d: Decision, plan: ExecutionPlan) -> None:
    """An edit has passed the rules by now. The validator's model sees it too, where there is one."""
    task = d.task
    task.proposal, task.edited, task.released = plan, True, False
    for ticket in [ticket for ticket in task.tickets.values() if ticket.kind == "plan"]:
        del task.tickets[ticket.ticket_id]
    if d.pack.validator and d.type.asks("validator"):
        link(task)
        jobs.send(d, Job("validate"), "")
    else:
        _accept(d, plan, fingerprint(plan))


def checked(d: Decision, verdict: Verdict) -> None:
    task, plan = d.task, d.task.proposal
    assert plan
    # The machine leans on the rules, so it does not take a worker's or a person's word for them.
    problems = check_plan(plan, d.pack, d.type)
    if not problems and verdict.approved:
        _accept(d, plan, fingerprint(plan))
        return
    problems = problems or verdict.problems or ["the validator's model rejected the plan, and named no problem"]
    if task.edited:
        d.refusal = f"the validator rejected the edit: {'; '.join(problems)}"
        task.proposal, task.edited = None, False
        _seek_approval(d)
        return
    task.problems = problems
    if task.plans < d.type.max_plans and (d.type.playbook is None or task.replans):
        jobs.send(d, Job("plan"), "")
    else:
        d.ask_person("takeover", f"no plan passed validation: {'; '.join(problems)}", job=Job("plan"))


def _accept(d: Decision, plan: ExecutionPlan, plan_hash: str) -> None:
    task = d.task
    adopt(d, plan, plan_hash, retry_failed=not task.edited or task.replanning)
    task.proposal, task.edited, task.replanning, task.problems, task.plans = None, False, False, [], 0
    _seek_approval(d)


def _seek_approval(d: Decision) -> None:
    task = d.task
    if task.replanning:
        return
    if task.approved != task.plan_hash and (reason := _why_approval(d)):
        d.ask_person("plan", reason, subject=task.plan_hash)
        for node in task.nodes.values():
            if not node.begun:
                d.move(node, WAITING_APPROVAL, "the plan waits for approval")
    else:
        release(d, "the plan passed validation")


def _why_approval(d: Decision) -> str:
    if d.type.approval == "always":
        return "this task type always needs approval"
    if d.type.approval != "on_write" or not d.pack.writers:
        return ""
    agents = {node.agent for node in d.task.nodes.values() if not node.result} | {d.type.reviewer}
    writers = sorted(d.pack.writers & agents)
    return f"the plan can reach write tools through: {', '.join(writers)}" if writers else ""


def release(d: Decision, cause: str) -> None:
    task = d.task
    task.approved = task.plan_hash
    if task.replanning:
        return  # a subtask failed in the meantime, and the next plan needs a release of its own
    task.released = True
    d.move_task(READY, cause)
    for node in task.nodes.values():
        if not node.begun and (node.waiting or node.state):
            d.move(node, WAITING_DEPENDENCY if node.waiting else READY, cause)
