"""Conflicts and doubts: ask the agents again, then the reviewer, and only then a person."""

from collections import Counter
from itertools import chain, islice, zip_longest

from planbus.core.limits import clip
from planbus.core.machine import jobs
from planbus.core.machine.decision import Decision
from planbus.core.machine.ending import succeed
from planbus.core.machine.results import findings
from planbus.core.plans import Result, SubTask
from planbus.core.task import Job, Node

MOST_FINDINGS = 20


def settle(d: Decision) -> None:
    """Take the next step on what is in doubt. Call it when nothing is running."""
    task, choices = d.task, d.type.conclusions
    found = list(findings(task))
    votes = {result.conclusion for node, result in found if not node.settled and result.conclusion in choices}
    if task.ruling and task.ruling.conclusion in choices:
        votes.add(task.ruling.conclusion)
    conflict = len(votes) > 1
    doubtful = [
        node
        for node, result in found
        if not node.settled and (result.confidence < d.type.min_confidence or (conflict and result.conclusion in votes))
    ]
    if not doubtful:
        task.disputed, task.agreed = False, next(iter(votes), None)
        return
    voters = [node for node, result in found if result.conclusion in choices]
    weighed = _each_side(list({node.id: node for node in doubtful + voters}.values()))
    reason = _describe(doubtful, conflict)
    if again := [node for node in doubtful if not node.asked_again]:
        task.conflicts.append(reason)
        for node in again:
            node.asked_again = True
            jobs.send(d, Job("reconsider", node.id, about=tuple(name for name in weighed if name != node.id)), "")
    else:
        escalate(d, reason, weighed)


def _each_side(nodes: list[Node]) -> tuple[str, ...]:
    """A bounded sample in which a lone dissenter is sure to be heard."""
    sides: dict[str, list[str]] = {}
    for node in nodes:
        sides.setdefault(node.result.conclusion if node.result else "", []).append(node.id)
    return tuple(islice(filter(None, chain.from_iterable(zip_longest(*sides.values()))), MOST_FINDINGS))


def _describe(nodes: list[Node], conflict: bool) -> str:
    said = {node.id: node.result for node in nodes if node.result}
    parts = [f"{name} says {clip(said[name].conclusion, 60)} ({said[name].confidence:g})" for name in _each_side(nodes)]
    if len(said) > len(parts):
        counts = Counter(clip(result.conclusion, 60) for result in said.values()).most_common(MOST_FINDINGS)
        parts.append("in all, " + ", ".join(f"{count} say {conclusion}" for conclusion, count in counts))
    return f"{'results conflict' if conflict else 'confidence is low'}: {'; '.join(parts)}"


def escalate(d: Decision, reason: str, about: tuple[str, ...]) -> None:
    task = d.task
    if not d.type.reviewer:
        d.ask_person("conflict", reason, about=about)
        return
    name = "review" if "review" not in task.nodes else f"review[{task.next_number()}:]"
    objective = f"Settle this by the evidence, or answer with low confidence if you cannot: {reason}"
    task.nodes[name] = Node(name, SubTask(name, d.type.reviewer, objective), begun=True, review=True, reason=reason)
    jobs.send(d, Job("review", name, about=about), reason)


def needs_a_choice(d: Decision) -> bool:
    """Whether a ruling must be one of the task type's conclusions. One on an unsure finding need not be,
    while later subtasks or the planner can still reach one.
    """
    task, choices = d.task, d.type.conclusions
    voted = any(result.conclusion in choices for _, result in findings(task))
    is_final = not task.unfinished and not d.type.asks("planner")
    return bool(choices) and (voted or is_final or not task.disputed)


def reviewed(d: Decision, job: Job, node: Node, result: Result) -> None:
    reason, node.reason = node.reason, ""
    if result.confidence < d.type.min_confidence:
        hand_to_person(d, job, f"{reason}; the reviewer is unsure: {clip(result.reason, 300)}")
    elif needs_a_choice(d) and result.conclusion not in d.type.conclusions:
        hand_to_person(d, job, f"{reason}; the reviewer chose none of {', '.join(d.type.conclusions)}")
    else:
        rule(d, result, "the reviewer")


def hand_to_person(d: Decision, job: Job, reason: str, raw_answer: str = "") -> None:
    d.ask_person("conflict", reason, about=(*job.about, job.node), raw_answer=raw_answer)


def rule(d: Decision, ruling: Result, by: str) -> None:
    task = d.task
    if task.draft:
        succeed(d, ruling)
        return
    for node, _ in findings(task):
        node.settled = True
    task.ruling, task.disputed = ruling, False
    task.agreed = ruling.conclusion if ruling.conclusion in d.type.conclusions else None
    task.conflicts.append(f"{by} ruled: {clip(ruling.conclusion, 200)}")
