"""`planbus tools import`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from planbus.errors import PlanbusError
from planbus_services.cli.options import AsJson, complete, open_pack
from planbus_services.cli.output import note, print_json, print_table, say

if TYPE_CHECKING:
    from planbus.tools.importing import Imported


def import_tools(
    pack: Annotated[Path, Argument(metavar="PACK", help="The pack's folder.")],
    source: Annotated[
        str | None, Argument(metavar="[FILE|URL]", help="An OpenAPI document, or function definitions.")
    ] = None,
    mcp: Annotated[str | None, Option(metavar="URL|COMMAND", help="An MCP server, in place of a file.")] = None,
    header: Annotated[
        list[str] | None, Option(metavar="'NAME: VALUE'", help="For each call. Write a secret as ${VARIABLE}.")
    ] = None,
    env: Annotated[list[str] | None, Option(metavar="NAME", help="A variable that the MCP command gets.")] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="In place of the document's server.")] = None,
    only: Annotated[list[str] | None, Option(metavar="PATTERN", help="Only tools with names such as get_*.")] = None,
    prefix: Annotated[str, Option(metavar="TEXT", help="Put before each name.")] = "",
    read: Annotated[list[str] | None, Option(metavar="PATTERN", help="These only read, such as get_*.")] = None,
    call: Annotated[str | None, Option(metavar="MODULE", help="Its functions serve those with no back end.")] = None,
    bind: Annotated[
        list[str] | None, Option(metavar="PARAMETER=FIELD", help="Fill this parameter from the context.")
    ] = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="Also give them to this agent.")] = None,
    as_agents: Annotated[bool, Option("--as-agents", help="Also add an agent for each, for playbooks.")] = False,
    replace: Annotated[bool, Option("--replace", help="Update the tools that the pack has already.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the entries, and write nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add tools to pack.yaml, from OpenAPI, from an MCP server, or from function definitions."""
    from planbus.pack.editing.writing import as_block
    from planbus.tools.adding import add_tools
    from planbus.tools.fitting import Fitting

    if (source is None) == (mcp is None):
        raise PlanbusError("name either a file or URL to import, or an MCP server with --mcp")
    if not pack.exists():
        raise PlanbusError(f"{pack}: not found; name your own pack's folder, or make one with `planbus init`")
    folder = open_pack(pack, with_code=False).folder
    headers, bound = _pairs(header or [], ":", "a header as 'NAME: VALUE'"), _pairs(bind or [], "=", "PARAMETER=FIELD")
    imported = _from_server(mcp, headers, env or [], folder) if mcp else _from_document(str(source), base_url)
    tools = Fitting(only or ["*"], prefix, headers, read or [], call, bound).apply(imported.tools)
    for line in imported.notes:
        note(f"warning: {line}")
    if not tools:
        raise PlanbusError(f"there is no tool to import; it has: {', '.join(list(imported.tools)[:30]) or 'none'}")
    done = dict.fromkeys(tools, "found")
    if not dry_run:
        done = add_tools(pack, tools, agent=agent, replace=replace, as_agents=as_agents)
    if as_json:
        print_json({"name": name, "status": status, "tool": tools[name]} for name, status in done.items())
    elif dry_run:
        say(as_block({"tools": tools}))
    else:
        print_table(("tool", "effect", "status"), ((n, tools[n].get("effect", "write"), s) for n, s in done.items()))
        _advise(tools, done)


def _advise(tools: dict[str, dict[str, object]], done: dict[str, str]) -> None:
    from planbus.core.pack import Tool
    from planbus.environment import addresses, credentials

    entries = [Tool.model_validate(entry) for entry in tools.values()]
    if names := sorted({name for tool in entries for name in addresses(tool) | credentials(tool)}):
        note(f"Their agents read these variables: {', '.join(names)}")
    if "kept" in done.values():
        note("Some were in the pack already. --replace updates them, and --prefix adds them under other names.")


def _pairs(written: list[str], between: str, form: str) -> dict[str, str]:
    if not all(between in text for text in written):
        raise PlanbusError(f"write {form}")
    return {name.strip(): value.strip() for name, _, value in (text.partition(between) for text in written)}


def _from_server(place: str, headers: dict[str, str], env: list[str], folder: Path) -> "Imported":
    from planbus.core.pack.tools import Mcp
    from planbus.environment import expand
    from planbus.tools.mcp import from_mcp

    try:
        is_url = expand(place).startswith(("http://", "https://"))
        server = Mcp(url=place, headers=headers) if is_url else Mcp(command=shlex.split(place))
    except ValueError as error:
        raise PlanbusError(f"--mcp takes a URL or a command: {error}") from None
    return complete(from_mcp(server, folder, env))


def _from_document(source: str, base_url: str | None) -> "Imported":
    from urllib.request import urlopen

    from planbus.text import read_text
    from planbus.tools.importing import DOCUMENT_BYTES, read_definitions

    origin: Path | str
    if source.startswith(("http://", "https://")):
        try:
            with urlopen(source, timeout=30) as response:
                text, origin = response.read(DOCUMENT_BYTES + 1).decode(errors="replace"), source
        except (OSError, ValueError) as error:
            raise PlanbusError(f"cannot fetch {source}: {error}; save it to a file, and import that") from None
    else:
        text, origin = read_text(Path(source)), Path(source)
    try:
        return read_definitions(text, base_url, origin=origin)
    except PlanbusError as error:
        raise PlanbusError(f"{source}: {error}") from None
