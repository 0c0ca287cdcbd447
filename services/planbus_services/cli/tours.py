"""What `planbus demo` prints: each sample in a few lines, with what its pack's `demo.yaml` says of it."""

import os
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text
from ruamel.yaml import YAML

from planbus.core.codec import encode
from planbus.core.limits import clip
from planbus.core.pack import Pack
from planbus.core.states import ENDED
from planbus.environment import VARIABLE
from planbus.errors import PlanbusError
from planbus.pack.loading import PackFolder
from planbus.trail.reading import Listed, Trail
from planbus_services.cli.output import COLOURS, console, text
from planbus_services.cli.trees import masked_views, ticket_commands

WIDTH = 120
MOST_EVIDENCE = 2
MOST_ROWS = 6


def require_models(pack: Pack, otherwise: str) -> None:
    named = (VARIABLE.finditer(model.model) for model in pack.models.values())
    needed = dict.fromkeys(match[1] for matches in named for match in matches if match[2] is None)
    if missing := [name for name in needed if not os.environ.get(name)]:
        raise PlanbusError(
            f"set {' and '.join(missing)} to what your server calls the model, with OPENAI_API_KEY, "
            f"and OPENAI_BASE_URL if the server is not OpenAI's; {otherwise}"
        )


class Tour:
    def __init__(self, source: PackFolder) -> None:
        self._pack = source.pack
        self._notes = YAML(typ="safe").load(source.folder / "demo.yaml")

    def show(self, trail: Trail, listed: Sequence[Listed], samples: list[dict[str, Any]], data: Path | None) -> None:
        out = console()
        out.width = min(out.width, WIDTH)
        out.print(text(self._pack.name, "bold") + text(f": {self._pack.description}\n"))
        messages = {sample["task_id"]: sample.get("context", {}).get("message") for sample in samples}
        for view, _ in masked_views(trail, listed, reveal=False):
            name = view["task_id"]
            out.print(Text.assemble(text(name, "bold"), "  ", text(self._notes["samples"].get(name))))
            for part in _story(view, messages[name]):
                for line in out.render_lines(part, out.options.update_width(out.width - 2), pad=False):
                    indented = Text.assemble("  ", *((piece.text, piece.style or "") for piece in line))
                    indented.rstrip()
                    out.print(indented)
            for ticket in view.get("tickets", ()) if data else ():
                for command in ticket_commands(name, ticket, data):
                    out.print(text(f"  {command}", "cyan"), soft_wrap=True)
            out.print()

    def closing(self, listed: Sequence[Listed], data: Path | None, *, with_model: bool) -> str:
        name, lines = self._pack.name, []
        if not with_model:
            said = f"No model was called, and the data is made up. {self._notes['without_model']}"
            lines += [*textwrap.wrap(said, min(console(stderr=True).width, WIDTH)), ""]
        again = f"planbus demo {name}" + " --with-model" * with_model
        if any(item.state not in ENDED for item in listed):
            lines.append(
                f"After you answer:   planbus run {name} --data {shlex.quote(str(data))}"
                if data
                else f"Answer what waits:  {again} --data DIR"
            )
        if not with_model:
            lines.append(f"Use your model:     {again} --with-model")
        return "\n".join([*lines, f"Make it yours:      planbus init DIR --from {name}"])


def _story(view: dict[str, Any], message: str | None) -> Iterator[RenderableType]:
    if message:
        yield text(f"> {message}", "italic")
    if len(steps := list(_steps(view["subtasks"]))) > 1:
        yield text(" · ".join(steps), "dim")
    colour, output = COLOURS.get(view["state"], ""), view["output"]
    if view["conclusion"] is not None:
        yield text(f"→ {clip(view['conclusion'], 300)}", f"bold {colour}") + text(f" {view['confidence']:.2f}", "dim")
    elif not view.get("tickets"):
        yield text(f"→ {view['state']}: {view['reason']}", colour)
    yield from map(text, [output["text"].strip()] if output.get("text") else view["evidence"][:MOST_EVIDENCE])
    yield from (_table(card) for card in output.get("cards", ()) if card["data"])
    for ticket in view.get("tickets", ()):
        yield text("→ waits for a person", f"bold {colour}")
        write = ticket.get("write")
        yield text(f"to approve {write['tool']} {encode(write['arguments']).decode()}" if write else ticket["reason"])


def _steps(subtasks: list[dict[str, Any]]) -> Iterator[str]:
    """The items of a `for_each` are only counted."""
    names = [subtask["subtask_id"] for subtask in subtasks]
    for name, subtask in zip(names, subtasks, strict=True):
        if subtask["conclusion"] is not None and not name.endswith("]"):
            items = sum(other.startswith(f"{name}[") for other in names)
            yield f"{name} ×{items}" if items else f"{name}: {clip(subtask['conclusion'], 32)}"


def _table(card: dict[str, Any]) -> Table:
    fields = {field["key"]: field for field in card.get("options", {}).get("fields", ())}
    keys, rows = list(card["data"][0]), card["data"]
    table = Table(box=None, pad_edge=False, header_style="dim")
    for key in keys:
        label = fields.get(key, {}).get("label") or key
        table.add_column(text(label), justify="right" if isinstance(rows[0][key], int | float) else "left")
    for row in rows[:MOST_ROWS]:
        table.add_row(*(_cell(row.get(key), fields.get(key, {})) for key in keys))
    if len(rows) > MOST_ROWS:
        table.add_row(text(f"and {len(rows) - MOST_ROWS} more", "dim"))
    return table


def _cell(value: object, field: dict[str, Any]) -> Text:
    return text(f"{value:,.2f}" if field.get("format") == "money" and isinstance(value, int | float) else value)
