"""Commands that judge an export. They need no server."""

import re
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from planbus.core.codec import decode, encode
from planbus.errors import PlanbusError
from planbus_services.cli.options import AsJson, Data
from planbus_services.cli.output import print_json, say

if TYPE_CHECKING:
    from planbus.audit.findings import Problem
    from planbus.audit.replaying import Step

MOST_SHOWN = 50
File = Annotated[Path, Argument(metavar="FILE", help="What `planbus audit export` wrote. - is standard input.")]


def public_keys(data: Path | None) -> list[str]:
    from planbus.settings import Settings
    from planbus.signing import Signer

    return [Signer(key).public_key for key in Settings.load(data).keys()]  # noqa: SIM118


def verify(
    file: File,
    key: Annotated[str | None, Option(help="What `planbus audit key` printed, or a file that holds it.")] = None,
    digest: Annotated[str | None, Option(help="The digest that the export printed, to stand in for a seal.")] = None,
    unsealed: Annotated[bool, Option("--unsealed", help="Accept an export with no seal and no digest.")] = False,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Check that an export is unaltered, and that its tasks kept the rules."""
    from planbus.audit.verifying import Verifier

    verifier = Verifier(_keys(key, data), digest=digest and digest.lower(), unsealed=unsealed)
    for count, problem in enumerate(verifier.check(_lines(file)), 1):
        _print_problem(problem, count, as_json)
    verdict = verifier.verdict()
    scope = f"{verdict.records} records of {verdict.tasks} tasks, {verdict.open_tasks} of them open"
    if as_json:
        print_json([verdict])
    elif verdict.verified:
        say(f"VERIFIED: {scope}. Nothing is altered, and no rule was broken.\nThis export alone cannot prove:")
        for limit in verdict.cannot_prove:
            say(f"- {limit}")
    else:
        say(f"NOT VERIFIED: {verdict.problems} problems in {scope}.")
    if not verdict.verified:
        raise Exit(1)


def _keys(given: str | None, data: Path | None) -> list[str]:
    """Never from the export itself: whoever altered it would put in a key of their own."""
    if given is None:
        try:
            return public_keys(data)
        except PlanbusError as error:
            raise PlanbusError(f"give the public key with --key ({error})") from None
    keys = r"[0-9a-fA-F]{64}([,\s]+[0-9a-fA-F]{64})*"
    if not re.fullmatch(keys, given) and len(given) < 250 and Path(given).is_file():
        given = Path(given).read_text(errors="replace").strip()
    if not re.fullmatch(keys, given):
        raise PlanbusError("--key takes what `planbus audit key` prints, which is 64 hex digits, or a file of that")
    return re.split(r"[,\s]+", given)


def replay(
    file: File,
    task_id: Annotated[str | None, Option("--task", metavar="ID", help="Show this task's steps.")] = None,
    step: Annotated[int | None, Option(min=0, help="Show its state and commands after this step.")] = None,
    data: Annotated[Path | None, Option(hidden=True)] = None,  # unused, but scripts pass it to every command
    as_json: AsJson = False,
) -> None:
    """Make every decision again from the recorded facts, and report any that differs."""
    from planbus.audit.replaying import Replay, Step

    if step is not None and task_id is None:
        raise PlanbusError("--step needs a task: add --task ID")
    replaying, shown = Replay(task_id), False
    totals = replaying.totals
    for found in replaying.run(_lines(file)):
        if not isinstance(found, Step):
            _print_problem(found, totals.differences, as_json)
        elif task_id is not None and step in (None, found.entry.seq):
            _print_step(found, whole=step is not None, as_json=as_json)
            shown = True
    if task_id is not None and not shown and totals.identical:
        if not totals.records:
            raise PlanbusError(f"the export has no task {task_id!r}")
        raise PlanbusError(f"task {task_id!r} has no step {step}; without --step, its steps are listed")
    if as_json:
        print_json([totals])
    else:
        verdict = "IDENTICAL" if totals.identical else f"{totals.differences} DIFFERENCES"
        say(f"{verdict}: replayed {totals.records} records of {totals.tasks} tasks.")
    if not totals.identical:
        raise Exit(1)


def _print_step(step: "Step", *, whole: bool, as_json: bool) -> None:
    import msgspec

    from planbus.core.views import iso_time, view

    entry, decision = step.entry, step.decision
    shown: dict[str, Any] = {"step": entry.seq, "at": iso_time(entry.at), "fact": decode(entry.fact)}
    shown |= {"task": view(decision.task), "commands": [decode(order.body) for order in decision.orders]}
    if as_json:
        print_json([shown])
    elif whole:
        say(msgspec.json.format(encode(shown)).decode())
    else:
        sent = ", ".join(order.agent or order.role for order in decision.orders)
        line = f"{entry.seq:>4}  {shown['at']}  {shown['fact']['type']:<12}  {entry.state}"
        say(line + (f", commands to {sent}" if sent else ""))


def _print_problem(problem: "Problem", count: int, as_json: bool) -> None:
    if as_json:
        print_json([problem])
    elif count <= MOST_SHOWN:
        say(str(problem))
    elif count == MOST_SHOWN + 1:
        say("There are more; --json lists all.")


def _lines(path: Path) -> Iterator[bytes]:
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            if not (first := file.readline()):
                raise PlanbusError(f"{path} is empty")
            yield from chain([first], file)
    except OSError as error:
        raise PlanbusError(f"{path}: {error.strerror}") from None
