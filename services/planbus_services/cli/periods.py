"""The options that choose tasks by the time at which they were accepted."""

import re
from datetime import UTC, datetime
from typing import Annotated

from typer import Option

from planbus.clock import now_ms
from planbus.errors import PlanbusError

SECONDS = {"m": 60, "h": 3600, "d": 86_400}
Since = Annotated[
    str | None, Option(metavar="TIME", help="Tasks accepted from then on: 2026-03-01, or 24h ago as 24h.")
]
Until = Annotated[str | None, Option(metavar="TIME", help="Tasks accepted before then. Times with no zone are UTC.")]


def read_period(since: str | None, until: str | None) -> tuple[int | None, int | None]:
    start, end = _moment("--since", since), _moment("--until", until)
    if start is not None and end is not None and start >= end:
        raise PlanbusError("--until must be later than --since; a date stands for the start of that day")
    return start, end


def _moment(option: str, text: str | None) -> int | None:
    if text is None:
        return None
    if ago := re.fullmatch(r"(\d{1,6})([mhd])", text):
        return now_ms() - int(ago[1]) * SECONDS[ago[2]] * 1000
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise PlanbusError(f"{option} takes 2026-03-01, 2026-03-01T09:30+01:00, 30m, 24h or 7d, not {text!r}") from None
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)
