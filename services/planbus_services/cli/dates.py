"""`planbus dates`."""

from datetime import date
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from planbus.errors import PlanbusError
from planbus_services.cli.options import AsJson, open_pack
from planbus_services.cli.output import note, print_json, print_table


def dates(
    text: Annotated[str, Argument(help="In Chinese or English.")],
    today: Annotated[str | None, Option(metavar="DATE", help="The day to count from, as YYYY-MM-DD.")] = None,
    pack: Annotated[Path | None, Option(help="Use this pack's time zone and other `dates` settings.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the date ranges in a text, both ends included."""
    from planbus.clock import now_ms
    from planbus.dates import Dates, find_dates, local_time

    settings = open_pack(pack, with_code=False).pack.dates if pack else Dates()
    try:
        day = date.fromisoformat(today) if today else local_time(now_ms(), settings).date() if pack else date.today()
    except ValueError:
        raise PlanbusError(f"--today {today!r} is not a date; write it as YYYY-MM-DD") from None
    found = find_dates(text, day, settings)
    if as_json:
        print_json(each._asdict() for each in found)
    elif found:
        print_table(("start", "end", "span"), [(each.start, each.end, each.span) for each in found])
    else:
        note("this text names no date")
