"""How templates write times, sizes and values."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlencode

from planbus.core.limits import clip
from planbus.core.views import iso_time


def duration(ms: float | None) -> str:
    if ms is None:
        return "–"
    for unit, size, below in (("ms", 1, 1000), ("s", 1000, 100), ("min", 60_000, 100), ("h", 3_600_000, 48)):
        if round(ms / size) < below:
            return f"{ms / size:.3g} {unit}"
    return f"{ms / 86_400_000:.3g} d"


def number(value: float | None) -> str:
    """Costs are often far below a cent, so a small number keeps three digits."""
    if value is None:
        return "–"
    if value == int(value):
        return f"{int(value):,}"
    return f"{value:,.2f}" if abs(value) >= 1 else f"{float(f'{value:.3g}'):.9f}".rstrip("0").rstrip(".")


def percent(share: float | None) -> str:
    return "–" if share is None else f"{round(100 * share, 1):g}%"


def pretty(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def headline(row: Mapping[str, Any]) -> tuple[str, str]:
    """A listed task's two lines. An ID that the gateway made up tells a person nothing, so its title then leads."""
    name, title = row["task_id"], row["title"]
    return (title, name) if title and re.fullmatch("[0-9a-f]{32}", name) else (name, title)


def link(path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, errors="replace")
    return f"/console/{path}" + (f"?{given}" if given else "")


FILTERS: dict[str, Callable[..., Any]] = {
    f.__name__: f for f in (clip, duration, headline, iso_time, number, percent, pretty)
}
