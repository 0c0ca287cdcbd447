"""Commands that release a revision on part of the traffic."""

import getpass
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument, Option, Typer

from planbus.errors import PlanbusError
from planbus_services.cli.actions import Actor
from planbus_services.cli.evaluating import SingleAgent
from planbus_services.cli.options import AsJson, Data, PackPath, complete, find_system, open_pack, open_trail
from planbus_services.cli.output import note, print_json, print_table, say

if TYPE_CHECKING:
    from planbus.canary.records import Canary
    from planbus.canary.releases import Releases
    from planbus.canary.reports import Span

T = TypeVar("T")

PackName = Annotated[str | None, Option("--pack", metavar="NAME", help="Whose canary, if several packs have one.")]
Reason = Annotated[str, Option(help="Kept with the canary.")]
PERCENT = "The share of the type's tasks that the candidate runs, from 0 to 100."

app = Typer(help="Try a revision on part of the traffic.", no_args_is_help=True)


def _with_releases(data: Path | None, by: str | None, work: "Callable[[Releases], Awaitable[T]]") -> T:
    from planbus.canary.releases import Releases
    from planbus.space import open_space

    settings = find_system(data)

    async def connected() -> T:
        async with open_space(settings) as space:
            await space.proofs()  # as for `apply`, it takes the space's key
            return await work(Releases(space, by or getpass.getuser()))

    return complete(connected())


def _percent(text: str) -> float:
    try:
        if 0 <= (percent := float(text.removesuffix("%"))) <= 100:
            return percent
    except ValueError:
        pass
    raise PlanbusError(f"{text!r} is not a percentage from 0 to 100")


def _describe(canary: "Canary", state: str) -> str:
    if state != "running":
        return f"The canary of {canary.pack}, {canary.candidate} beside {canary.stable}, was {state.replace('_', ' ')}."
    how = "also run, with writes off," if canary.shadow else "run"
    return (
        f"{canary.percent:g}% of new {canary.task_type} tasks {how} on the candidate {canary.candidate}. "
        f"The stable revision is {canary.stable}."
    )


def _show(canary: "Canary", state: str, as_json: bool) -> None:
    from msgspec import structs

    if as_json:
        print_json([structs.asdict(canary) | {"state": state}])
    else:
        say(_describe(canary, state))


@app.command()
def start(
    pack: PackPath,
    task_type: Annotated[str | None, Option("--type", help="The task type, if the pack has several.")] = None,
    percent: Annotated[str, Option(help=PERCENT)] = "10",
    shadow: Annotated[bool, Option("--shadow", help="Run them on both sides, the candidate with writes off.")] = False,
    single_agent: SingleAgent = None,
    auto_rollback: Annotated[bool, Option(help="Roll back when the candidate is clearly worse.")] = True,
    margin: Annotated[float, Option(min=0, max=1, help="How much worse a rate must be, to be clearly worse.")] = 0.01,
    overdue_seconds: Annotated[
        float, Option(min=1, max=1e9, help="A task that stands still this long has failed.")
    ] = 900,
    by: Actor = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Publish the pack as a candidate, beside the revision that is applied."""
    share, candidate = _percent(percent), open_pack(pack).pack
    if not shadow and share == 100:
        note("warning: at 100% the stable side gets no tasks to compare with, so nothing will roll back by itself")

    async def work(releases: "Releases") -> "Canary":
        return await releases.start(
            candidate, task_type, shadow=shadow, single_agent=single_agent or "", percent=share,
            auto_rollback=auto_rollback, margin=margin, overdue_seconds=overdue_seconds,
        )  # fmt: skip

    _show(_with_releases(data, by, work), "running", as_json)


@app.command()
def ramp(
    percent: Annotated[str, Argument(help=PERCENT)], pack: PackName = None, data: Data = None, as_json: AsJson = False
) -> None:
    """Change the candidate's share."""
    share = _percent(percent)
    _show(_with_releases(data, None, lambda r: r.ramp(r.find(pack), share)), "running", as_json)


@app.command()
def report(pack: PackName = None, data: Data = None, as_json: AsJson = False) -> None:
    """Set the two sides next to each other, by day."""
    trail = open_trail(find_system(data))
    found = _with_releases(data, None, lambda r: r.report(r.find(pack), trail))
    if as_json:
        print_json([found])
        return
    say(_describe(found.canary, found.state))
    if closure := found.closure:
        say(f"By {closure.by}" + (f": {closure.reason}" if closure.reason else "."))
    for span in [*found.days, found.total] if len(found.days) != 1 else found.days:
        _print_span(span)
    pending = (
        f" {found.pending} tasks are open, cancelled or behind an open one, and not counted." if found.pending else ""
    )
    say(f"\nVerdict: {found.verdict.reason}.{pending}")


def _print_span(span: "Span") -> None:
    old, new = (side.lines() | {"needed approval": side.approvals} for side in (span.stable, span.candidate))
    rows = [(name, old[name], new[name]) for name in old]
    say("")
    print_table(
        (span.day + (" (too little data)" if span.too_little_data else ""), "stable", "candidate"),
        [*rows, ("agreement", "", span.agreement)] if span.agreement else rows,
    )


@app.command()
def label(
    what: Annotated[str, Argument(metavar="FILE | ID", help="Cases with task_id and expected, or one task's ID.")],
    conclusion: Annotated[str | None, Argument(help="The right conclusion for that task.")] = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Give the right conclusions for live tasks, so that the report has accuracy."""
    from planbus.evals.cases import read_labels

    labels = {what: conclusion} if conclusion else read_labels(Path(what))
    trail = open_trail(find_system(data))
    _with_releases(data, None, lambda releases: releases.label(trail, labels))
    if as_json:
        print_json([{"labelled": len(labels)}])
    else:
        say(f"Tasks labelled: {len(labels)}.")


@app.command()
def promote(
    pack: PackName = None,
    force: Annotated[bool, Option("--force", help="Even if it is clearly worse.")] = False,
    reason: Reason = "",
    by: Actor = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Make the candidate the revision for all the pack's new tasks."""
    trail = open_trail(find_system(data))

    async def work(releases: "Releases") -> "Canary":
        found = await releases.report(releases.find(pack), trail)
        if found.verdict.finding == "worse" and not found.closure and not force:
            raise PlanbusError(f"{found.verdict.reason}; add --force to promote it all the same")
        promoted = await releases.promote(found.canary, reason)
        if found.verdict.finding != "no_clear_harm":
            note(f"warning: {found.verdict.reason}")
        return promoted

    _show(_with_releases(data, by, work), "promoted", as_json)


@app.command()
def rollback(
    pack: PackName = None, reason: Reason = "", by: Actor = None, data: Data = None, as_json: AsJson = False
) -> None:
    """Send all new tasks to the stable revision again, also after a promotion."""
    _show(_with_releases(data, by, lambda r: r.roll_back(r.find(pack), reason)), "rolled_back", as_json)
