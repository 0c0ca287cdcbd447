"""Commands that look at tasks and services."""

import sys
from typing import Annotated, Any

from typer import Option

from planbus.errors import PlanbusError
from planbus_services.cli.options import AsJson, Data, TaskId, complete, find_system, open_trail
from planbus_services.cli.output import note, print_json, print_table, say

USUAL_ROWS = 50
Reveal = Annotated[bool, Option("--reveal", help="Show the values of sensitive fields.")]
Shadows = Annotated[bool, Option("--shadows", help="Include the copies of tasks that a shadow canary ran.")]


def tasks(
    state: Annotated[str | None, Option(help="Only tasks in this state.")] = None,
    task_type: Annotated[str | None, Option("--type", help="Only tasks of this type.")] = None,
    limit: Annotated[int | None, Option(min=1, help=f"[default: {USUAL_ROWS} on a terminal, else all]")] = None,
    shadows: Shadows = False,
    reveal: Reveal = False,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """List tasks, the latest first."""
    from planbus.core.limits import clip
    from planbus.core.states import State
    from planbus.core.views import iso_time
    from planbus.settings import Settings
    from planbus_services.cli.trees import masked_views

    state = state and state.upper().replace("-", "_")
    if state and state not in State.__members__:
        raise PlanbusError(f"there is no state {state!r}; choose from: {', '.join(State)}")
    cut = USUAL_ROWS if limit is None and sys.stdout.isatty() and not as_json else None
    trail = open_trail(Settings.load(data))
    listed = trail.latest(state, task_type, limit or cut, shadows=shadows)
    rows = (
        {key: view[key] for key in ("task_id", "task_type", "state", "conclusion", "confidence", "reason")}
        | {"accepted_at": iso_time(item.accepted_at), "updated_at": iso_time(item.updated_at)}
        for item, (view, _) in zip(listed, masked_views(trail, listed, reveal), strict=True)
    )
    if as_json:
        print_json(rows)
        return
    print_table(
        ("task", "type", "state", "accepted", "conclusion or reason"),
        (
            (r["task_id"], r["task_type"], r["state"], r["accepted_at"], clip(r["conclusion"] or r["reason"], 80))
            for r in rows
        ),
    )
    if len(listed) == cut:
        note(f"These are the latest {cut}; --limit shows more.")


def show(
    task_id: TaskId,
    history: Annotated[bool, Option("--history", help="Show every decision, with its calls.")] = False,
    plan: Annotated[bool, Option("--plan", help="Print its plan, as JSON.")] = False,
    reveal: Reveal = False,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Show one task."""
    from planbus.audit.masking import Mask
    from planbus.core.codec import decode, encode
    from planbus.settings import Settings
    from planbus_services.cli.trees import print_tasks

    trail = open_trail(Settings.load(data))
    listed = trail.get(task_id)
    mask = Mask() if reveal else trail.mask(listed.uid)
    if plan:
        task = trail.task(listed.uid)
        if not (task.proposal or task.plan):
            raise PlanbusError(f"task {task_id!r} has no plan")
        whole = decode(encode(task.proposal or task.plan))
        print_json([shown := mask.over(whole)])
        if shown != whole:
            note("Sensitive values are hidden. For a copy to edit, add --reveal.")
    elif not history:
        print_tasks(trail, [listed], as_json=as_json, data=data, reveal=reveal)
    elif as_json:
        print_json(mask.over(decode(record)) for record in trail.records(listed.uid))
    else:
        for record in trail.records(listed.uid):
            _tell(mask.over(decode(record)))


def _tell(entry: dict[str, Any]) -> None:
    from planbus.core.views import iso_time

    fact = entry.get("fact", {})
    actor = fact.get("seed", fact).get("actor")
    say(f"{iso_time(entry['at'])}  {fact.get('type', '...')}" + (f" by {actor}" if actor else ""))
    for call in fact.get("calls", ()):
        usage, error = call.get("usage"), f" ({call['error']})" if "error" in call else ""
        spent = f", {usage['input_tokens']}+{usage['output_tokens']} tokens, cost {usage['cost']:g}" if usage else ""
        say(f"    {call['kind']} {call['name']}: {call['status']} in {call.get('ms', 0)} ms{spent}{error}")
    for subtask, before, after, cause in entry.get("transitions", ()):
        say(f"    {subtask or 'the task'}: {before or 'new'} -> {after}: {cause}")
    for command in entry.get("commands", ()):
        say(
            f"    command to {command['to']}"
            + (f", with {', '.join(command['fields'])}" if "fields" in command else "")
        )
    if "refusal" in entry:
        say(f"    refused: {entry['refusal']}")


def why(task_id: TaskId, reveal: Reveal = False, data: Data = None, as_json: AsJson = False) -> None:
    """Say what a task waits for."""
    from planbus.core.states import ENDED
    from planbus.core.views import waits_for
    from planbus.settings import Settings
    from planbus_services.cli.trees import masked_views, ticket_details

    trail = open_trail(Settings.load(data))
    listed = trail.get(task_id)
    ((view, mask),) = masked_views(trail, [listed], reveal)
    waits = [] if listed.state in ENDED else mask.over(waits_for(trail.task(listed.uid)))
    tickets = view.get("tickets", [])
    if as_json:
        print_json(
            [
                {
                    "task_id": task_id,
                    "state": view["state"],
                    "reason": view["reason"],
                    "waits_for": waits,
                    "tickets": tickets,
                }
            ]
        )
        return
    say(f"{task_id} is {view['state']}" + ("." if waits else f": {view['reason'] or view['conclusion']}"))
    for index, line in enumerate(waits):
        say(f"- {line}")
        for detail in ticket_details(task_id, tickets[index], data) if index < len(tickets) else ():
            say(f"    {detail}")


def status(data: Data = None, as_json: AsJson = False) -> None:
    """Show each service's and agent's backlog: the records that it has not finished."""
    from planbus.backlogs import backlogs
    from planbus.space import open_space

    settings = find_system(data)

    async def work() -> list[dict[str, Any]]:
        async with open_space(settings) as space:
            return await backlogs(space)

    rows = complete(work())
    if as_json:
        print_json(rows)
    else:
        print_table(("service", "pack", "backlog"), (list(row.values()) for row in rows))
