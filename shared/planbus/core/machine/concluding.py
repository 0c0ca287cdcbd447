"""The rolling digest, and the final answer."""

from msgspec import structs

from planbus.core.limits import clip
from planbus.core.machine import jobs
from planbus.core.machine.decision import Decision
from planbus.core.machine.ending import end, succeed
from planbus.core.machine.results import findings, standing_result
from planbus.core.machine.settling import MOST_FINDINGS, escalate
from planbus.core.plans import Result
from planbus.core.states import FAILED
from planbus.core.task import Job

DIGEST_PAST = 10
DIGEST_BATCH = 50
MOST_EVIDENCE = 50


def keep_digest(d: Decision, *, at_least: int = DIGEST_PAST) -> None:
    task = d.task
    if task.summarizing or len(task.undigested) < at_least:
        return
    if (task.digest or len(task.nodes) > DIGEST_PAST) and d.type.asks("summarizer"):
        about, task.undigested = tuple(task.undigested[:DIGEST_BATCH]), task.undigested[DIGEST_BATCH:]
        task.summarizing = True
        jobs.send(d, Job("summarize", about=about), "")


def digested(d: Decision, digest: Result) -> None:
    d.task.digest, d.task.summarizing = digest, False


def conclude(d: Decision) -> None:
    """Call it when every subtask has ended and nothing is in doubt."""
    task = d.task
    found = [node.id for node, _ in findings(task)]
    if not found and (failed := [node for node in task.nodes.values() if node.state is FAILED]):
        end(d, FAILED, f"no subtask succeeded; {failed[0].id!r} failed: {failed[0].reason}")
    elif d.type.asks("planner") and not task.ruled_by_person:
        keep_digest(d, at_least=1)
        if not task.summarizing:
            jobs.send(d, Job("conclude"), "")
    elif task.ruling and (task.ruling.conclusion == task.agreed or d.type.asks("planner")):
        succeed(d, task.ruling)
    elif task.agreed:
        succeed(d, _agreement(d))
    elif d.type.conclusions and found:
        escalate(d, f"no subtask concluded one of {', '.join(d.type.conclusions)}", tuple(found[:MOST_FINDINGS]))
    else:
        succeed(d, _last_result(d))


def _agreeing(d: Decision) -> list[Result]:
    return [result for _, result in findings(d.task) if result.conclusion == d.task.agreed]


def _agreement(d: Decision) -> Result:
    agreeing = _agreeing(d)
    evidence = dict.fromkeys(line for result in agreeing for line in result.evidence)
    return Result(
        conclusion=agreeing[-1].conclusion,
        confidence=min(result.confidence for result in agreeing),
        evidence=[clip(line, 2000) for line in list(evidence)[:MOST_EVIDENCE]],
        reason=agreeing[-1].reason,
        output=agreeing[-1].output,
    )


def _last_result(d: Decision) -> Result | None:
    task = d.task
    assert task.plan
    for subtask in reversed(task.plan.subtasks):
        if result := standing_result(d, subtask.subtask_id):
            return result
    return None


def concluded(d: Decision, result: Result) -> None:
    task = d.task
    if result.confidence >= d.type.min_confidence and task.agreed in (None, result.conclusion):
        if d.type.playbook and (agreeing := _agreeing(d)):  # the planner only words a playbook's answer
            result = structs.replace(result, output=result.output | agreeing[-1].output)
        succeed(d, result)
        return
    task.draft = result
    about = tuple(node.id for node, _ in findings(task))[:MOST_FINDINGS]
    escalate(d, f"the final answer is in doubt: {clip(result.conclusion, 60)} ({result.confidence:g})", about)
