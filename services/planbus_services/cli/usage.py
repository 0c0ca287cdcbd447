"""The command that reports what tasks have used."""

import csv
import sys
from typing import Annotated, Any

from typer import Option

from planbus.errors import PlanbusError
from planbus_services.cli.looking import Shadows
from planbus_services.cli.options import AsJson, Data, open_trail
from planbus_services.cli.output import note, print_json, print_table, safe
from planbus_services.cli.periods import Since, Until, read_period

FORMULA_SIGNS = tuple("=+-@＝＋－＠")


def usage(
    by: Annotated[
        list[str] | None, Option(help="type, agent, model or day. Repeat it to cross them. [default: a table of each]")
    ] = None,
    since: Since = None,
    until: Until = None,
    shadows: Shadows = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV that is safe to open in a spreadsheet.")] = False,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Report tokens, cost, latency, failures and the share of tasks that needed a person."""
    from planbus.audit.lines import Selection
    from planbus.audit.usage import DIMENSIONS, MEASURES, usage_by
    from planbus.core.history import decode_entry
    from planbus.settings import Settings

    names = [name.strip().replace("-", "_") for item in by or () for name in item.split(",")]
    chosen = list(dict.fromkeys("task_type" if name == "type" else name for name in names))
    if unknown := [name for name in chosen if name not in DIMENSIONS]:
        raise PlanbusError(f"--by takes type, agent, model or day, not {unknown[0]!r}")
    if as_csv and as_json:
        raise PlanbusError("choose one of --csv and --json")
    start, end = read_period(since, until)
    groupings = [chosen] if chosen else [[name] for name in DIMENSIONS]
    records = open_trail(Settings.load(data)).scan(Selection(since=start, until=end), shadows=shadows)
    tables = list(zip(groupings, usage_by(groupings, map(decode_entry, records)), strict=True))
    rows = [{"by": ",".join(grouping)} | row for grouping, table in tables for row in table]
    if as_json:
        print_json(rows)
    elif as_csv:
        writer = csv.DictWriter(sys.stdout, ["by", *(chosen or DIMENSIONS), *MEASURES], quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        writer.writerows({column: _inert(value) for column, value in row.items()} for row in rows)
    elif not rows:
        note("There is nothing to count.")
    else:
        for table in (table for _, table in tables if table):
            print_table([column.replace("_", " ") for column in table[0]], (list(row.values()) for row in table))
            print()


def _inert(value: Any) -> Any:
    """A refused task's type is whatever upstream sent, and a spreadsheet would run one that looks like a formula."""
    if not isinstance(value, str):
        return value
    return f"'{safe(value)}" if value.lstrip().startswith(FORMULA_SIGNS) else safe(value)
