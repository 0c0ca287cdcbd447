"""`planbus tools`: a pack's tools."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer

from planbus.errors import PlanbusError
from planbus_services.cli.options import AsJson, PackPath, complete, open_pack
from planbus_services.cli.output import complain, note, print_json, print_table, prints_aside, say
from planbus_services.cli.tool_imports import import_tools

if TYPE_CHECKING:
    from planbus.core.pack import Pack

app = Typer(help="List, search, try and import tools.", no_args_is_help=True)

AgentName = Annotated[str | None, Option("--agent", metavar="NAME", help="Only this agent's tools.")]


@app.command("list")
def list_tools(pack: PackPath, agent: AgentName = None, as_json: AsJson = False) -> None:
    """List the tools. With --json, each comes with the definition that a model is shown."""
    from planbus.core.limits import clip
    from planbus.tools.definitions import definitions_of

    found = open_pack(pack, with_code=False).pack
    callers: dict[str, list[str]] = {name: [] for name in found.tools}
    for caller, entry in found.agents.items():
        for name in entry.callable_tools:
            callers[name].append(caller)
    rows: list[dict[str, Any]] = []
    for name, definition in definitions_of(found, _names(found, agent)).items():
        tool = found.tools[name]
        backend = next((kind for kind in ("http", "mcp", "call") if getattr(tool, kind)), None)
        row = {"name": name, "effect": tool.effect, "backend": backend, "returns": tool.returns}
        rows.append(row | {"agents": callers[name], "definition": definition})
    if as_json:
        print_json(rows)
        return
    print_table(
        ("name", "effect", "back end", "returns", "agents", "description"),
        (
            (
                *(row[key] or "none" for key in ("name", "effect", "backend", "returns")),
                clip(", ".join(row["agents"]), 30),
                clip(found.tools[row["name"]].description, 80),
            )
            for row in rows
        ),
    )


@app.command()
def search(
    pack: PackPath,
    query: Annotated[str | None, Argument(metavar="QUERY")] = None,
    top: Annotated[int | None, Option(metavar="K", min=1, help="By default, tool_recall's top_k.")] = None,
    queries: Annotated[Path | None, Option(metavar="FILE", help='JSON Lines of {"id", "text"}.')] = None,
    agent: AgentName = None,
    as_json: AsJson = False,
) -> None:
    """Show the tools that a request would be offered."""
    from planbus.core.limits import clip
    from planbus.errors import DependencyError
    from planbus.knowledge.encoders import Encoders
    from planbus.tools.recall import Recall
    from planbus_services.cli.knowledge import read_queries

    asked, found = read_queries(query, queries), open_pack(pack, with_code=False).pack

    async def work() -> list[dict[str, float]]:
        async with Encoders(found) as encoders:
            return await Recall(encoders, found, _names(found, agent)).offers([one.text for one in asked], top)

    try:
        offers = complete(work())
    except DependencyError as error:
        raise PlanbusError(f"tool_recall's model did not answer: {error}") from None
    if as_json:
        print_json(
            {"id": one.id, "hits": [{"id": name, "score": score} for name, score in offer.items()]}
            for one, offer in zip(asked, offers, strict=True)
        )
        return
    for one, offer in zip(asked, offers, strict=True):
        if queries:
            say(f"\n{one.id}: {clip(one.text, 200)}")
        rows = ((f"{score:.3f}", name, clip(found.tools[name].description, 100)) for name, score in offer.items())
        print_table(("score", "tool", "description"), rows)


@app.command()
def call(
    pack: PackPath,
    tool: Annotated[str, Argument(metavar="TOOL")],
    arguments: Annotated[list[str] | None, Argument(metavar="[NAME=VALUE]...", help="Or one JSON object.")] = None,
    context: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="For what the tool binds.")] = None,
    write: Annotated[bool, Option("--write", help="Really send a write.")] = False,
    as_json: AsJson = False,
) -> None:
    """Call one tool from here, outside any task, and show its request, its data and its card."""
    import json

    from planbus.tools.schemas import standard
    from planbus.tools.trial import try_tool

    source = open_pack(pack, with_code=False)
    entry = source.pack.tools.get(tool)
    given = _values(arguments or [], standard(entry.parameters).get("properties", {}) if entry else {})
    with prints_aside():
        report = complete(try_tool(source.pack, source.folder, tool, given, _values(context or [], {}), write=write))
    if as_json:
        print_json([report])
    else:
        if request := report["request"]:
            note(f"{request['method']} {request['url']} {request['body'] or ''}".rstrip())
        if not report["ok"]:
            complain(report["error"])
        elif not report["sent"]:
            note("The arguments are valid. This tool writes, so nothing was sent; add --write to send it.")
        elif card := report["card"]:
            print_table(list(card["data"][0]) if card["data"] else ["no rows"], (r.values() for r in card["data"]))
        else:
            say(json.dumps(report["data"], indent=2, ensure_ascii=False))
    if not report["ok"]:
        raise Exit(1)


app.command("import")(import_tools)


def _names(pack: "Pack", agent: str | None) -> list[str]:
    from planbus.pack.problems import suggest

    if agent is None:
        return list(pack.tools)
    if agent not in pack.agents:
        raise PlanbusError(f"the pack has no agent {agent!r}; {suggest(agent, pack.agents)}")
    return pack.agents[agent].callable_tools


def _values(written: list[str], properties: dict[str, Any]) -> dict[str, Any]:
    """A value is JSON where it can be, unless its parameter is a string."""
    from planbus.core.codec import Unreadable, decode

    values: dict[str, Any] = {}
    for text in written:
        name, equals, value = text.partition("=")
        try:
            if text.lstrip().startswith("{"):
                values |= decode(text)
                continue
            is_text = isinstance(schema := properties.get(name), dict) and "string" in schema.get("type", ())
            values[name] = value if is_text and equals else decode(value)
        except Unreadable:
            if not equals or text.lstrip().startswith("{"):
                raise PlanbusError(f"{text!r} is neither NAME=VALUE nor a JSON object") from None
            values[name] = value
    return values
