"""`planbus review`: the code_review pack on a local diff."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from planbus.errors import PlanbusError
from planbus_services.cli.options import AsJson, open_pack
from planbus_services.cli.output import print_json, say
from planbus_services.cli.running import run_embedded


def review(
    diff: Annotated[Path, Argument(help="A file with the output of `git diff`. - is standard input.")] = Path("-"),
    rules_only: Annotated[bool, Option("--rules-only", help="Call no model.")] = False,
    pack: Annotated[Path | None, Option(metavar="DIR", help="Your copy of the code_review pack.")] = None,
    check: Annotated[bool, Option("--check", help="Exit with status 1 if there is a finding.")] = False,
    as_json: AsJson = False,
) -> None:
    """Review a diff, as in `git diff | planbus review`."""
    from planbus.pack.code import load_function
    from planbus_packs import find
    from planbus_services.cli.tours import require_models

    source = open_pack(pack or find("code_review"))
    if not rules_only:
        require_models(source.pack, "or add --rules-only")
    # Read here, so that the task never holds the diff's secrets.
    files = load_function(source.folder, "diffs:read_local")(_read(diff))
    task = {"task_id": "diff", "task_type": "quick_review" if rules_only else "review", "context": {"files": files}}
    with tempfile.TemporaryDirectory(prefix="planbus-") as scratch:
        submitted, listed, trail = run_embedded(source, [(str(diff), task)], Path(scratch))
        if submitted.refused:
            raise PlanbusError(f"{submitted.refused[str(diff)]}; review fewer files at a time")
        (view,) = trail.views(listed)
    if as_json:
        print_json([view])
    if view["state"] != "SUCCEEDED":
        raise PlanbusError(f"the review did not finish: {view['reason']}")
    if not as_json:
        say(view["output"]["text"])
    if check and view["output"]["findings"]:
        raise Exit(1)


def _read(diff: Path) -> str:
    """Unlike a file of tasks, a diff holds whatever bytes its files do, and a lone CR in it ends no line."""
    if str(diff) == "-" and sys.stdin.isatty():
        raise PlanbusError("give it a diff, as in `git diff | planbus review`")
    try:
        data = sys.stdin.buffer.read() if str(diff) == "-" else diff.read_bytes()
    except OSError as error:
        raise PlanbusError(f"{diff}: {error.strerror}") from None
    return data.decode(json.detect_encoding(data), errors="replace")
