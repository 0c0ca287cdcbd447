"""Writes imported tools into `pack.yaml`. The rest of the file stays as a person left it."""

import shutil
from pathlib import Path
from typing import Any

from planbus.core.pack.tools import Tool, by_name
from planbus.errors import PlanbusError
from planbus.pack.editing.outline import read
from planbus.pack.editing.patching import rewrite
from planbus.pack.loading import PackError, load_pack
from planbus.pack.problems import suggest
from planbus.text import read_text
from planbus.tools.definitions import open_schema

Json = dict[str, Any]

IMPORTED_KEYS = ("description", "parameters", "http", "mcp")
"""What an import again updates. All else is the pack's own: the extension, examples, bindings, effect and so on."""


def add_tools(
    pack: Path, tools: dict[str, Json], *, agent: str | None = None, replace: bool = False, as_agents: bool = False
) -> dict[str, str]:
    """A pack that would be invalid is left as it was."""
    file = (pack if pack.is_file() else pack / "pack.yaml").resolve()
    text = read_text(file)
    wanted, done = with_tools(read(text)[0], tools, agent=agent, replace=replace)
    if as_agents:
        agents = wanted.get("agents") or {}
        wanted["agents"] = agents | {
            name: _agent_for(name, wanted["tools"][name]) for name in done if name not in agents
        }
    _write(file, rewrite(text, wanted))
    return done


def with_tools(
    document: Json, tools: dict[str, Json], *, agent: str | None = None, replace: bool = False
) -> tuple[Json, dict[str, str]]:
    """A new document and, for each tool: added, updated, unchanged or kept."""
    held, done = by_name(document.get("tools") or {}), {}
    for name, entry in tools.items():
        if name not in held:
            held[name], done[name] = entry, "added"
        elif (updated := _updated(held[name], entry)) == held[name]:
            done[name] = "unchanged"
        elif replace:
            held[name], done[name] = updated, "updated"
        else:
            done[name] = "kept"
    wanted = document | {"tools": held}
    if agent:
        agents = document.get("agents") or {}
        if agent not in agents:
            raise PlanbusError(f"the pack has no agent {agent!r}; {suggest(agent, agents)}")
        given = [*agents[agent].get("tools", ()), *(name for name, status in done.items() if status != "kept")]
        wanted["agents"] = agents | {agent: agents[agent] | {"tools": list(dict.fromkeys(given))}}
    return wanted, done


def _agent_for(name: str, entry: Json) -> Json:
    """Its fields are the tool's arguments, so a subtask's `input_data` can give them."""
    tool = Tool.model_validate(entry)
    return {"tool": name, "fields": [*open_schema(tool).get("properties", ()), *sorted(tool.bound_fields)]}


def _updated(own: Json, imported: Json) -> Json:
    """A tool whose back end the pack has changed to another kind keeps that back end."""
    kinds = [kind for kind in ("http", "mcp", "call") if own.get(kind)]
    others = {"http", "mcp"}.difference(kinds) if kinds else set()
    return own | {key: imported[key] for key in IMPORTED_KEYS if key in imported and key not in others}


def _write(file: Path, text: str) -> None:
    draft = file.with_name("pack.draft.yaml")
    try:
        draft.write_text(text, "utf-8")
        load_pack(draft, with_code=False)
        shutil.copymode(file, draft)
        draft.replace(file)
    except PackError as error:
        problems = "\n".join(problem.partition(": ")[2] for problem in error.problems[:10])
        raise PlanbusError(f"nothing was imported, since the pack would be invalid:\n{problems}") from None
    except OSError as error:
        raise PlanbusError(f"cannot write {file}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)
