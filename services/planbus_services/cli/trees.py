"""Tasks on a terminal: a few as plan trees, many as a table."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from rich.text import Text
from rich.tree import Tree

from planbus.audit.masking import Mask
from planbus.core.codec import encode
from planbus.core.limits import clip
from planbus.core.task import Task
from planbus.trail.reading import Listed, Trail
from planbus_services.cli.output import COLOURS, console, print_json, print_table, say, text

MOST_TREES = 12
MOST_BRANCHES = 60
FLAGS = {
    "approve": ("approve", ""),
    "reject": ("reject", ""),
    "answer": ("resolve", " --conclusion ..."),
    "plan": ("resolve", " --plan FILE"),
    "retry": ("resolve", " --retry"),
    "skip": ("resolve", " --skip"),
    "applied": ("resolve", " --applied"),
}


def masked_views(trail: Trail, listed: Sequence[Listed], reveal: bool) -> Iterator[tuple[dict[str, Any], Mask]]:
    """Each task as people may see it, with the mask for whatever else is shown of it."""
    for item, view in zip(listed, trail.views(listed), strict=True):
        mask = Mask() if reveal else trail.mask(item.uid, view)
        yield mask.over(view), mask


def print_tasks(
    trail: Trail, listed: Sequence[Listed], *, as_json: bool, data: object = None, reveal: bool = False
) -> None:
    views = masked_views(trail, listed, reveal)
    if as_json:
        print_json(view for view, _ in views)
    elif len(listed) <= MOST_TREES:
        for item, (view, mask) in zip(listed, views, strict=True):
            console().print(tree(view, trail.task(item.uid), mask, data), "")
    else:
        rows = ((v["task_id"], v["state"], clip(v["conclusion"] or v["reason"], 100)) for v, _ in views)
        print_table(("task", "state", "conclusion or reason"), rows)
    if len(listed) > 1 and not as_json:
        say(", ".join(f"{count} {state}" for state, count in Counter(item.state for item in listed).most_common()))


def tree(view: dict[str, Any], task: Task, mask: Mask, data: object) -> Tree:
    root = Tree(_line(view["task_id"], view["task_type"], view, "bold"), guide_style="dim")
    branches: dict[str, Tree] = {}
    for subtask in view["subtasks"][:MOST_BRANCHES]:
        node = task.nodes[subtask["subtask_id"]]
        label = _line(node.id, "" if node.agent == node.id else node.agent, subtask)
        if node.subtask.dependencies and not node.parent:
            label.append(text(f"  after {clip(', '.join(node.subtask.dependencies), 80)}", "dim"))
        if node.attempts > 1:
            label.append("  asked again" if node.asked_again else f"  {node.attempts} attempts", "dim")
        if not node.result:
            label.append(text(f"\n{subtask.get('reason') or clip(mask.text(node.subtask.objective), 200)}", "dim"))
        branches[node.id] = branches.get(node.parent, root).add(label)
    if (more := len(view["subtasks"]) - MOST_BRANCHES) > 0:
        root.add(text(f"and {more} more; --json lists all", "dim"))
    for line in task.conflicts if not view.get("tickets") else ():
        root.add(text(clip(mask.text(line), 300), "yellow"))
    if view["reason"] and not view.get("tickets"):
        root.add(text(view["reason"], "italic"))
    for line in view["evidence"][:8]:
        root.add(text(f"evidence: {clip(line, 200)}", "dim"))
    for write in view.get("unknown_writes", ()):
        root.add(text(f"unknown whether {write['tool']} took effect (key {write['idempotency_key']})", "red"))
    for ticket in view.get("tickets", ()):
        branch = root.add(text(f"ticket {ticket['ticket_id']}: {ticket['reason']}", "yellow"))
        for line in ticket_details(view["task_id"], ticket, data):
            branch.add(text(line))
    return root


def _line(name: str, kind: str | None, view: dict[str, Any], style: str = "") -> Text:
    line = Text.assemble(text(name, style), text(f" ({kind})" if kind else "", "dim"), "  ")
    line.append(view["state"], COLOURS.get(view["state"], ""))
    if view["conclusion"] is not None:
        line.append(text(f"  {clip(view['conclusion'], 2000)}", style)).append(f" {view['confidence']:.2f}", "dim")
    return line


def ticket_details(task_id: str, ticket: dict[str, Any], data: object) -> list[str]:
    lines = [
        f"{name}: {found['conclusion']} ({found['confidence']:g}) {clip('; '.join(found['evidence']), 200)}"
        for name, found in ticket.get("findings", {}).items()
    ]
    if write := ticket.get("write"):
        lines.append(f"{write['tool']} {encode(write['arguments']).decode()}")
    if "raw_answer" in ticket:
        lines.append(f"the answer was: {clip(ticket['raw_answer'], 500)}")
    return lines + ticket_commands(task_id, ticket, data)


def ticket_commands(task_id: str, ticket: dict[str, Any], data: object) -> list[str]:
    target = f"{shlex.quote(task_id)} --ticket {ticket['ticket_id']}" + (
        f" --data {shlex.quote(str(data))}" if data else ""
    )
    return [f"planbus {FLAGS[choice][0]} {target}{FLAGS[choice][1]}" for choice in ticket["choices"]]
