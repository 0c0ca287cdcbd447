"""Cases made from recorded tasks."""

import random
from collections.abc import Callable, Iterator
from itertools import islice

import msgspec
from msgspec import structs

from planbus.core.codec import decode
from planbus.core.commands import Execute
from planbus.core.facts import Accepted, Edited, Failed, Resolved
from planbus.core.limits import TASK_ID_CHARS
from planbus.core.states import SUCCEEDED
from planbus.evals.cases import Case
from planbus.evals.measures import measure
from planbus.evals.past import Period, Story, stories
from planbus.tools.rehearsal import Recorded
from planbus.trail.reading import Trail


def draw(
    trail: Trail, period: Period, count: int, seed: int, wanted: Callable[[Story], bool] = bool
) -> Iterator[Story]:
    """Every wanted task of the period is as likely as any other. An ID that was used again is drawn once."""
    uids = period.uids(trail)
    random.Random(seed).shuffle(uids)
    drawn: dict[str, str] = {}
    found = (
        s for s in stories(trail, uids) if wanted(s) and drawn.setdefault(s.task.task_id, s.task.uid) == s.task.uid
    )
    return islice(found, count)


def task_case(story: Story, expected: str = "", **notes: str) -> Case:
    task, accepted = story.task, story.facts[0]
    assert isinstance(accepted, Accepted)
    return Case(
        task_id=task.task_id,
        task_type=task.task_type,
        expected=expected,
        recorded={"answer": measure(story.entries).answer, **notes},
        goal=accepted.goal,
        context={name: decode(value) for name, value in task.context.items()},
        replies=_replies(story),
    )


def _agent_case(story: Story, command: Execute, expected: str, **notes: str) -> Case:
    suffix = f"/{command.subtask_id}"
    return Case(
        task_id=command.task_id[: TASK_ID_CHARS - len(suffix)] + suffix,
        task_type=command.task_type,
        expected=expected,
        recorded=dict(notes),
        context=command.data,
        agent=command.agent,
        objective=command.objective,
        inputs=command.inputs | command.disputed,
        item=command.item,
        replies=_replies(story, command.subtask_id),
    )


def masked(case: Case, story: Story) -> Case:
    shown = story.mask.over(msgspec.to_builtins(structs.replace(case, replies=[])))
    replies = [Recorded(r.tool, *story.hide([r.arguments, r.reply, r.error])) for r in case.replies]
    return structs.replace(msgspec.convert(shown, Case), expected=case.expected, agent=case.agent, replies=replies)


def _replies(story: Story, subtask_id: str | None = None) -> list[Recorded]:
    runs = [run for run, command in story.commands.items() if subtask_id in (None, command.subtask_id)]
    calls = {
        key: call for run in runs for key, call in story.calls.get(run, {}).items() if call.kind in ("read", "write")
    }
    return [Recorded(call.name, decode(call.input), decode(call.output), call.error) for call in calls.values()]


def lessons(story: Story) -> list[Case]:
    """A case for each answer that could not be used, and for each thing that a person put right."""
    refused = {decode(entry.fact).get("action_id") for entry in story.entries if entry.refusal}
    ending = story.task.ending
    final = ending.result.conclusion if ending and ending.result and story.task.state is SUCCEEDED else ""
    cases = []
    for fact in story.facts:
        if isinstance(fact, Failed) and fact.cause == "bad_answer":
            notes = {"source": "format failure", "problem": fact.reason}
            command = story.commands.get(fact.run)
            cases.append(_agent_case(story, command, "", **notes) if command else task_case(story, **notes))
        elif isinstance(fact, Resolved | Edited) and fact.action_id not in refused:
            notes = {"source": "correction", "by": fact.actor, "note": fact.note}
            if isinstance(fact, Resolved) and fact.how not in ("answer", "plan"):
                continue
            ticket = story.tickets[fact.ticket_id] if isinstance(fact, Resolved) else None
            command = story.commands.get(ticket.job.run) if ticket and ticket.job else None
            if command and isinstance(fact, Resolved) and fact.result:
                cases.append(_agent_case(story, command, fact.result.conclusion, **notes))
            elif final:
                cases.append(task_case(story, final, **notes))
    # A person's answer comes after the failure that it mends, and takes its place.
    return list({case.task_id: case for case in cases}.values())
