"""Commands for refused records."""

from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Argument, Exit, Typer

from planbus.errors import PlanbusError
from planbus_services.cli.options import AsJson, Data, complete, find_system
from planbus_services.cli.output import print_json, print_table

if TYPE_CHECKING:
    from planbus.dead_letters import DeadLetter
    from planbus.space import Space

app = Typer(help="Refused records.", no_args_is_help=True)


async def _letters(space: "Space") -> "dict[str, DeadLetter]":
    """By their source position, since a crash can write one twice."""
    from planbus.dead_letters import decode_letter

    found = [
        decode_letter(r.value or b"") async for records in space.bus.read(space.topics.dead_letters) for r in records
    ]
    return {letter.id: letter for letter in found}


@app.command("list")
def list_(data: Data = None, as_json: AsJson = False) -> None:
    """List refused records, with their reasons."""
    from planbus.space import open_space

    settings = find_system(data)

    async def work() -> "dict[str, DeadLetter]":
        async with open_space(settings) as space:
            return await _letters(space)

    letters = complete(work())
    if as_json:
        print_json({"id": name} | msgspec.to_builtins(letter) for name, letter in letters.items())
    else:
        print_table(
            ("id", "task", "reason"), ((name, letter.task_id, letter.reason) for name, letter in letters.items())
        )


@app.command()
def redrive(
    ids: Annotated[
        list[str] | None, Argument(help="Dead letters or tasks, by ID. [default: every refused task]")
    ] = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Submit refused tasks again, say after applying the pack that they needed. One that has run is a repeat."""
    from planbus.client import Client, Submitted
    from planbus_services.hosting.embedded import attended

    settings = find_system(data)

    async def work() -> "tuple[list[DeadLetter], Submitted]":
        async with attended(settings) as (space, _):
            tasks = [x for x in (await _letters(space)).values() if x.topic == space.topics.tasks and not x.truncated]
            if missing := set(ids or ()) - {name for letter in tasks for name in (letter.id, letter.task_id)}:
                raise PlanbusError(f"no whole task among the dead letters has the ID {', '.join(sorted(missing))}")
            wanted = (x for x in tasks if (x.id in ids or x.task_id in ids if ids else x.task_id))
            chosen, submitted = list({letter.value: letter for letter in wanted}.values()), Submitted()
            records = [(x.id, x.task_id or x.id, x.value, x.record_headers) for x in chosen]
            await Client(space).publish(records, submitted, 10)
            return chosen, submitted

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
