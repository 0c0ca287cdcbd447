"""Which revision a new task is pinned to."""

from planbus.catalog import Catalog
from planbus.submissions import RefusedTaskError, Submission


def route(catalog: Catalog, task: Submission) -> list[str]:
    """One revision or, for a task with only a goal, all that the planner may choose from."""

    def refuse(reason: str) -> RefusedTaskError:
        return RefusedTaskError(reason, task.task_id, task.task_type)

    current = {name: revision for name, revision in catalog.current.items() if revision in catalog.revisions}
    if task.pack and task.pack not in current:
        raise refuse(f"unknown pack {task.pack!r}; the packs are: {', '.join(current) or 'none'}")
    packs = {
        revision: catalog.revisions[revision] for name, revision in current.items() if task.pack in (None, "", name)
    }
    found = [
        revision for revision, pack in packs.items() if (task.task_type in pack.tasks if task.task_type else pack.tasks)
    ]
    if not found:
        known = ", ".join(name for pack in packs.values() for name in pack.tasks)
        raise refuse(f"unknown task type {task.task_type!r}; the types are: {known or 'none, so apply a pack'}")
    if task.task_type and len(found) > 1:
        names = ", ".join(packs[revision].name for revision in found)
        raise refuse(f"the task type {task.task_type!r} is in several packs; set `pack` to one of: {names}")
    return found if task.task_type else sorted(found, key=lambda revision: packs[revision].planner_role is None)
