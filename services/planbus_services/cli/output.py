"""Printing. Whatever came from a task or a model stays text: no markup, and no escape codes for the terminal."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any

from planbus.core.codec import encode

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

COLOURS = {
    "SUCCEEDED": "green",
    "FAILED": "red",
    "TERMINATED": "red",
    "WAITING_APPROVAL": "yellow",
    "WAITING_DEPENDENCY": "magenta",
    "IN_PROGRESS": "cyan",
    "SKIPPED": "dim",
}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    plain = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, highlight=False, markup=False, emoji=False, width=200 if plain else None)


def safe(value: object) -> str:
    return "" if value is None else _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(value))


def text(value: object, style: str = "") -> "Text":
    from rich.text import Text

    return Text(safe(value), style)


def say(message: str) -> None:
    print(safe(message))


def note(message: str) -> None:
    print(safe(message), file=sys.stderr)


def complain(message: str) -> None:
    note(f"error: {message}")


@contextmanager
def prints_aside() -> Iterator[None]:
    """What a pack's code prints goes to standard error, even from a child process or a C library."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def print_json(values: Iterable[Any]) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.writelines(encode(value) + b"\n" for value in values)
    sys.stdout.buffer.flush()


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Laid out by hand, since Rich takes a millisecond a cell. Only the last column may be long."""
    from rich.cells import cell_len

    lines = [[column.upper() for column in columns], *([safe(c).replace("\n", " ") for c in row] for row in rows)]
    widths = [max(cell_len(line[index]) for line in lines) for index in range(len(columns))]
    for line in lines:
        print(
            "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)).rstrip()
        )


@contextmanager
def progress_bar(total: int | None, unit: str = "tasks") -> Iterator[Callable[..., None]]:
    """Tell it how many are done, and the total too if that was not known at first."""
    if not sys.stderr.isatty():
        yield lambda done, total=None: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), unit, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(unit, total=total)
        yield lambda done, total=None: bar.update(task, completed=done, total=total)
