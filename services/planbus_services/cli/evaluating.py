"""Commands that test a pack on cases, and make cases out of recorded tasks."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer
from typer.core import TyperGroup

from planbus.errors import PlanbusError
from planbus_services.cli.looking import Reveal
from planbus_services.cli.options import AsJson, Data, PackPath, open_pack, open_trail
from planbus_services.cli.output import complain, note, print_json, print_table, say
from planbus_services.cli.periods import Since, Until, read_period

if TYPE_CHECKING:
    from planbus.evals.cases import Case
    from planbus.evals.past import Period, Story
    from planbus.trail.reading import Trail

USUAL_ROWS = 20

OfType = Annotated[str | None, Option("--type", help="Only tasks of this type.")]
Count = Annotated[int, Option("--count", "-n", min=1, help="How many tasks to draw at most.")]
Seed = Annotated[int, Option(help="The same seed draws the same tasks.")]
Concurrency = Annotated[int, Option(min=1, help="How many cases run at once.")]
SingleAgent = Annotated[
    str | None, Option(metavar="AGENT", help="No plan: this model agent gets all the fields, tools and prompts.")
]


class RunsByDefault(TyperGroup):
    """`eval PACK CASES` is `eval run PACK CASES`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = not args or args[0] in (*self.commands, "--help")
        return super().parse_args(ctx, args if named else ["run", *args])


app = Typer(cls=RunsByDefault, help="Regression runs: planbus eval PACK CASES.", no_args_is_help=True)


@app.command()
def run(
    pack: PackPath,
    cases: Annotated[Path, Argument(metavar="CASES", help="JSON Lines, CSV or Excel.")],
    task_type: Annotated[str | None, Option("--type", help="Run every case as this task type.")] = None,
    agent: Annotated[str | None, Option(help="Run every case through this agent alone.")] = None,
    single_agent: SingleAgent = None,
    baseline: Annotated[Path | None, Option(metavar="FILE", help="An earlier report, from --save.")] = None,
    tolerance: Annotated[
        float | None, Option(min=0, max=1, help="Allow a net loss of this share of the baseline's cases.")
    ] = None,
    min_accuracy: Annotated[float | None, Option(min=0, max=1, help="Fail under this accuracy.")] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Write the report as JSON, for a baseline.")] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write the report as HTML.")] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write the report as JUnit XML.")] = None,
    concurrency: Concurrency = 32,
    keep: Annotated[Path | None, Option(metavar="DIR", help="Keep the run's history, for `planbus show`.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run cases through a pack, with no write made. It is the default: `planbus eval PACK CASES`."""
    from dataclasses import replace

    from planbus.core.codec import encode
    from planbus.evals import markup, reports
    from planbus.evals.cases import read_cases
    from planbus.evals.revisions import with_single_agent
    from planbus_services.cli.rehearsing import Stage

    source = open_pack(pack)
    found = read_cases(cases, source.pack, task_type, agent)
    if single_agent:
        types = {case.task_type for case in found if case.task_type} or source.pack.tasks
        source = replace(source, pack=with_single_agent(source.pack, single_agent, sorted(types)))
    if tolerance is not None and baseline is None:
        raise PlanbusError("--tolerance needs --baseline")
    for path in filter(None, (save, html, junit)):
        _check_writable(path, unlike=cases)

    before = reports.read_report(baseline) if baseline else None
    report = reports.make_report(source.pack, found, Stage(source, concurrency, keep=keep).rehearse(found))
    reports.judge(report, before, tolerance, min_accuracy)

    for output, render in ((save, lambda r: encode(r).decode()), (html, markup.as_html), (junit, markup.as_junit)):
        if output and not (output == baseline and report.problems):  # a regression must not become the baseline
            _write(output, [render(report), "\n"])
    if as_json:
        print_json([report])
    else:
        for title, columns, rows in reports.tables(report, USUAL_ROWS):
            say(f"\n{title}")
            print_table(columns, rows)
    for problem in report.problems:
        complain(problem)
    if report.problems:
        raise Exit(1)


@app.command()
def sample(
    file: Annotated[Path | None, Argument(help="A new .csv or .jsonl file. [default: standard output]")] = None,
    count: Count = 500,
    since: Since = None,
    until: Until = None,
    task_type: OfType = None,
    seed: Seed = 0,
    reveal: Reveal = False,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Draw real tasks at random, into a file for people to label."""
    from planbus.evals.cases import format_cases
    from planbus.evals.harvest import draw, task_case

    if file and file.suffix.lower() not in (".csv", ".jsonl"):
        raise PlanbusError(f"{file}: name a .csv file, which spreadsheets open, or a .jsonl file")
    if file and file.exists():
        raise PlanbusError(f"{file} exists, and may hold labels; name a new file")
    trail, period = _past(data, since, until, task_type)
    cases = _shown(((task_case(story), story) for story in draw(trail, period, count, seed)), reveal)
    if not cases:
        raise PlanbusError("there is no task to draw in this period")
    _write(file, [format_cases(cases, as_csv=bool(file and file.suffix.lower() == ".csv"))])
    _tell(file, len(cases), "tasks to label, in `expected`", as_json)


@app.command()
def harvest(
    file: Annotated[Path | None, Argument(help="A .jsonl file to add to. [default: standard output]")] = None,
    since: Since = None,
    until: Until = None,
    task_type: OfType = None,
    reveal: Reveal = False,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Make cases of format failures and people's corrections. Those that the file has stay as they are."""
    from planbus.evals.cases import format_cases, read_headings
    from planbus.evals.harvest import lessons
    from planbus.evals.past import stories
    from planbus.text import read_text

    if file and file.suffix.lower() != ".jsonl":
        raise PlanbusError(f"{file}: name a .jsonl file")
    trail, period = _past(data, since, until, task_type)
    kept = read_text(file).strip() if file and file.exists() else ""
    known = {case.task_id for _, case in read_headings(file)} if file and kept else set()
    found = {
        case.task_id: (case, story)
        for story in stories(trail, period.uids(trail))
        for case in lessons(story)
        if case.task_id not in known
    }
    cases = _shown(found.values(), reveal)
    _write(file, [kept and f"{kept}\n", format_cases(cases, as_csv=False)])
    _tell(file, len(cases), "new cases", as_json)


@app.command("what-if")
def what_if(
    pack: PackPath,
    count: Count = 500,
    since: Since = None,
    until: Until = None,
    task_type: OfType = None,
    live_reads: Annotated[bool, Option("--live-reads", help="Call a read tool where the record has no reply.")] = False,
    seed: Seed = 0,
    concurrency: Concurrency = 32,
    reveal: Reveal = False,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Run recorded tasks on this pack, with tools answered from the record, and list the outcomes that change."""
    from planbus.audit.masking import Mask
    from planbus.evals.harvest import draw, task_case
    from planbus.evals.measures import measure
    from planbus.evals.what_if import can_run_again, difference
    from planbus_services.cli.rehearsing import Stage

    source, (trail, period) = open_pack(pack), _past(data, since, until, task_type)
    drawn = draw(trail, period, count, seed, lambda story: can_run_again(story, source.pack))
    past = [(task_case(story), measure(story.entries), Mask() if reveal else story.mask) for story in drawn]
    if not past:
        raise PlanbusError(f"no task of the pack {source.pack.name} has succeeded or failed in this period")
    stage = Stage(source, concurrency, "live_reads" if live_reads else "recorded_reads")
    measures = stage.rehearse([case for case, _, _ in past])
    compared = (difference(before, after, mask) for (_, before, mask), after in zip(past, measures, strict=True))
    found = sorted((d for d in compared if d.verdict != "same"), key=lambda d: (d.verdict, d.task_id))
    if as_json:
        print_json(found)
    elif found:
        rows = ((d.task_id, d.verdict, d.before, d.after, d.explanation) for d in found)
        print_table(("task", "outcome", "before", "after", "why"), rows)
    unknown = sum(d.verdict == "unknown" for d in found)
    note(f"{len(found) - unknown} of {len(past)} outcomes change.")
    if unknown:
        note(f"{unknown} more are unknown, since they make a read that the record lacks; --live-reads lets them.")


@app.command()
def export(
    agent: Annotated[str, Argument(help="A model agent.")],
    file: Annotated[Path | None, Argument(help="A .jsonl file. [default: standard output]")] = None,
    since: Since = None,
    until: Until = None,
    task_type: OfType = None,
    reveal: Reveal = False,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Write an agent's accepted calls as a chat fine-tuning file."""
    from planbus.core.codec import encode
    from planbus.evals.past import stories
    from planbus.evals.tuning import examples

    trail, period = _past(data, since, until, task_type)
    found = (x for story in stories(trail, period.uids(trail)) for x in examples(story, agent, reveal=reveal))
    lines = dict.fromkeys(encode(example).decode() + "\n" for example in found)
    if not lines:
        raise PlanbusError(f"no model agent named {agent!r} has an accepted answer in this period")
    _write(file, lines)
    _tell(file, len(lines), "examples", as_json)


def _past(data: Path | None, since: str | None, until: str | None, task_type: str | None) -> "tuple[Trail, Period]":
    from planbus.evals.past import Period
    from planbus.settings import Settings

    period = Period(*read_period(since, until), task_type)
    return open_trail(Settings.load(data)), period


def _shown(found: "Iterable[tuple[Case, Story]]", reveal: bool) -> "list[Case]":
    from planbus.evals.harvest import masked

    pairs = [(case, case if reveal else masked(case, story)) for case, story in found]
    if any(case != shown for case, shown in pairs):
        note("Sensitive values are hidden. If an agent needs them to decide, add --reveal.")
    return [shown for _, shown in pairs]


def _check_writable(path: Path, unlike: Path) -> None:
    """Before the run, which may cost money."""
    if path.is_dir() or path.resolve() == unlike.resolve():
        raise PlanbusError(f"{path} is a folder, or holds the cases; name another file for the report")


def _write(path: Path | None, parts: Iterable[str]) -> None:
    body = "".join(parts).encode()
    if path is None:
        sys.stdout.buffer.write(body)
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(body)
    except OSError as error:
        raise PlanbusError(f"{path}: {error.strerror}") from None


def _tell(file: Path | None, count: int, what: str, as_json: bool) -> None:
    if file and as_json:
        print_json([{"file": str(file), "count": count}])
    elif file:
        say(f"{file}: {count} {what}.")
