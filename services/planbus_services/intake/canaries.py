"""A canary's share of new tasks."""

from msgspec import structs

from planbus.catalog import Catalog
from planbus.core.codec import fingerprint
from planbus.core.facts import Accepted, Position


def enrol(catalog: Catalog, fact: Accepted) -> Accepted | None:
    """Put a task on its side of its pack's canary. Gives its shadow, if it is to have one.

    A retry goes on with work that one revision began, and a task with only a goal has no type yet. Neither counts,
    nor does a rehearsal.
    """
    pack = catalog.revisions[fact.revisions[0]]
    canary = catalog.running(pack.name)
    if canary is None or canary.task_type != fact.task_type or fact.seed or pack.rehearsal:
        return None
    if not canary.takes(fact.task_id):
        fact.canary = "" if canary.shadow else canary.mark("stable")
        return None
    if not canary.shadow:
        fact.revisions, fact.canary = [canary.candidate], canary.mark("candidate")
        return None
    fact.canary, position = canary.mark("stable"), fact.position
    return structs.replace(
        fact,
        task_id=canary.shadow_id(fact.task_id),
        uid=f"{fact.uid}s",
        # The orchestrator takes one task from a position, so shadows count on a partition number of their own.
        position=Position(-1 - position.partition, position.offset, position.timestamp),
        revisions=[canary.shadow],
        content_hash=fingerprint([fact.content_hash, canary.id]),
        canary=canary.mark("candidate"),
    )
