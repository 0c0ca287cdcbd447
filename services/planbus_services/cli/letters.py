"""Commands for refused records."""

from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Argument, Exit, Typer

from planbus_services.cli.options import AsJson, Data, complete, find_system
from planbus_services.cli.output import print_json, print_table

if TYPE_CHECKING:
    from planbus.client import Submitted
    from planbus.dead_letters import DeadLetter

app = Typer(help="Refused records.", no_args_is_help=True)


@app.command("list")
def list_(data: Data = None, as_json: AsJson = False) -> None:
    """List refused records, with their reasons."""
    from planbus import redriving
    from planbus.space import open_space

    settings = find_system(data)

    async def work() -> "list[DeadLetter]":
        async with open_space(settings) as space:
            return await redriving.letters(space)

    letters = complete(work())
    if as_json:
        print_json({"id": letter.id} | msgspec.to_builtins(letter) for letter in letters)
    else:
        print_table(("id", "task", "reason"), ((letter.id, letter.task_id, letter.reason) for letter in letters))


@app.command()
def redrive(
    ids: Annotated[
        list[str] | None, Argument(help="Dead letters or tasks, by ID. [default: every refused task]")
    ] = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Submit refused tasks again, say after applying the pack that they needed. One that has run is a repeat."""
    from planbus import redriving
    from planbus_services.hosting.embedded import attended

    settings = find_system(data)

    async def work() -> "tuple[list[DeadLetter], Submitted]":
        async with attended(settings) as (space, _):
            return await redriving.redrive(space, ids or ())

    chosen, submitted = complete(work())
    rows = [
        {"id": letter.id, "task_id": letter.task_id, "refused": submitted.refused.get(letter.id)} for letter in chosen
    ]
    if as_json:
        print_json(rows)
    else:
        print_table(
            ("id", "task", "result"), ((row["id"], row["task_id"], row["refused"] or "submitted") for row in rows)
        )
    if submitted.refused:
        raise Exit(1)
