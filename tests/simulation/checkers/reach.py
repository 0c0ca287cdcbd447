"""Names the events in a record, so that a run can show what it has really exercised."""

CAUSES = [
    "switched to the fallback agent", "switched to the fallback of", "probing the dependency", "will retry",
    "kept from an earlier run", "removed from the plan", "its when is false", "all its dependencies were skipped",
    "its items ended", "a dependency did not succeed", "waits for a conflict", "the task passed its deadline",
    "the task ended first, and its worker did not answer",
]  # fmt: skip


def events_in(story):
    fact, record = story.fact, story.record
    yield f"fact: {fact['type']} {fact.get('cause', '')}".rstrip() + ("" if story.kind else " refused")
    if story.kind == "Edited" and any(command["type"] == "Execute" for command in story.commands.values()):
        yield "fact: Edited during the run"
    if story.ticket["kind"]:
        yield f"ticket: {story.ticket['kind']} {fact.get('how', fact['type'].lower())}"
    for command in story.issued:
        details = [
            key
            for key in ("reconsider", "disputed", "item", "digest", "failures", "finished")
            if command.get(key) is not None
        ]
        yield f"command: {command['type']}"
        yield from (f"command: {command['type']} with {detail}" for detail in details)
    for *_, cause in story.moves:
        if cause.startswith(tuple(CAUSES)):
            yield "move: " + next(known for known in CAUSES if cause.startswith(known))
    if "outcome" in record:
        yield f"outcome: {record['state']}"
