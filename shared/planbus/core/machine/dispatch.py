"""The machine's entry: apply one fact, then move the task as far as it can go."""

from planbus.core.facts import Accepted, Action, Fact, Refused, Reply, Submitted
from planbus.core.machine import concluding, jobs, people, planning, replies, scheduling, settling
from planbus.core.machine.decision import Decision, RefusedActionError, Revisions
from planbus.core.machine.ending import close_if_quiet, end
from planbus.core.states import FAILED, IN_PROGRESS, PLANNING, WAITING_APPROVAL, WAITING_DEPENDENCY, State
from planbus.core.task import Ending, Job, Task


def new_task(fact: Submitted) -> Task:
    task = Task(fact.task_id, fact.uid, fact.task_type, now=fact.at, accepted_at=fact.at)
    if isinstance(fact, Accepted):
        task.revisions, task.goal, task.context = fact.revisions, fact.goal, fact.context
        task.traceparent = fact.traceparent
        if seed := fact.seed:
            task.retry_of, task.write_scope, task.as_of = seed.retry_of, seed.write_scope, seed.as_of
            task.kept, task.writes, task.rejected = seed.kept, seed.writes, seed.rejected
    return task


def decide(task: Task, fact: Fact, revisions: Revisions) -> Decision | None:
    """Fold a fact into a task, in place. None means that it is a repeat or comes too late, and nothing changed."""
    if not _is_news(task, fact):
        return None
    task.now = max(task.now, fact.at)
    task.epoch = fact.epoch or task.epoch
    d = Decision(task, revisions, type(fact).__name__)
    try:
        _apply(d, fact)
        _advance(d)
        for ticket in d.tickets:
            ticket.conclusions = people.conclusions_for(d, ticket)
    except RefusedActionError as refusal:
        d.refusal = str(refusal)
    except Exception as error:
        # Every fold would meet this fault again, so it must cost this task and not its partition.
        d.orders.clear()
        task.ending = Ending(FAILED, f"planbus could not go on with this task: {error!r}")
        d.stops = list(task.jobs.values())
        close_if_quiet(d)
    return d


def _is_news(task: Task, fact: Fact) -> bool:
    if isinstance(fact, Reply):
        return replies.awaited(task, fact) is not None
    if isinstance(fact, Action):
        return fact.action_id not in task.actions
    return task.state is None if isinstance(fact, Submitted) else fact.at >= task.wake


def _apply(d: Decision, fact: Fact) -> None:
    task = d.task
    if isinstance(fact, Reply):
        replies.replied(d, task.jobs[fact.run], fact)
    elif isinstance(fact, Accepted):
        d.move_task(PLANNING, "accepted")
        planning.begin(d, fact.seed)
    elif isinstance(fact, Refused):
        end(d, FAILED, fact.reason)
    elif isinstance(fact, Action):
        task.actions.append(fact.action_id)
        people.acted(d, fact)
    elif task.now >= task.deadline:
        end(d, FAILED, f"the task passed its deadline of {(task.deadline - task.accepted_at) / 1000:g} seconds")
    elif not task.ending:
        jobs.wake_sleepers(d)


def _advance(d: Decision) -> None:
    task = d.task
    while not task.ending:
        if d.broken:
            replies.give_up(d, *d.broken.pop(0))
            continue
        if task.released and task.ready and not (task.unconfirmed and _awaits_stopped(task)):
            scheduling.start_ready(d)
        if task.undigested and task.unfinished and not task.ending:
            concluding.keep_digest(d)
        if d.broken or task.ending:
            continue
        if task.jobs or task.tickets:
            break
        _when_idle(d)
    if task.ending:
        close_if_quiet(d)
    else:
        d.move_task(*_state_of(d))


def _awaits_stopped(task: Task) -> bool:
    """After an edit, nothing starts until the workers that were stopped have said what they wrote."""
    task.unconfirmed = any(job.stopping and job.node in task.writes for job in task.jobs.values())
    return task.unconfirmed


def _when_idle(d: Decision) -> None:
    task = d.task
    if task.replanning:
        jobs.send(d, Job("plan"), "")
    elif task.disputed:
        settling.settle(d)
    elif task.held:
        task.ready, task.held = task.held, []
    elif task.unfinished or not task.released:
        raise RuntimeError("it has unfinished subtasks, and nothing that could finish them")
    else:
        concluding.conclude(d)


def _state_of(d: Decision) -> tuple[State, str]:
    task = d.task
    if task.tickets:
        return WAITING_APPROVAL, next(iter(task.tickets.values())).reason
    if all(job.outage_since for job in task.jobs.values()):
        return WAITING_DEPENDENCY, next(iter(task.jobs.values())).last_error
    if not task.released:
        return PLANNING, task.problems[0] if task.problems else d.cause
    return IN_PROGRESS, d.cause
