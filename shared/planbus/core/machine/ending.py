"""How a task ends: it stops its workers, waits a bounded time for their calls, and closes."""

from planbus.core.limits import clip
from planbus.core.machine.decision import Decision
from planbus.core.plans import Result
from planbus.core.states import ENDED, SUCCEEDED, TERMINATED, State
from planbus.core.task import Ending

GRACE_MS = 8000


def end(d: Decision, state: State, reason: str = "", result: Result | None = None) -> None:
    task = d.task
    if task.ending:
        return
    task.ending = Ending(state, clip(reason, 4000), result, task.now + GRACE_MS)
    task.wake = task.ending.due
    task.tickets.clear()
    for job in list(task.jobs.values()):
        d.stop(job)


def succeed(d: Decision, result: Result | None) -> None:
    end(d, SUCCEEDED, result.reason if result else "every subtask was skipped", result)


def close_if_quiet(d: Decision) -> None:
    task, ending = d.task, d.task.ending
    assert ending
    if task.jobs and task.now < ending.due:
        return
    silent = {job.node for job in task.jobs.values()}
    for node in task.nodes.values():
        if node.state not in ENDED:
            node.reason = "the task ended first"
            if node.id in silent:
                node.reason += ", and its worker did not answer: what came of its calls is unknown"
            d.move(node, TERMINATED, node.reason)
    for name in silent & task.writes.keys():
        task.writes[name].epoch = ""  # no store can vouch for these writes, so a retry asks a person
        task.writes[name].grants.clear()
    task.jobs.clear()
    d.move_task(ending.state, "concluded" if ending.state is SUCCEEDED else ending.reason)
