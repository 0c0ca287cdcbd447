"""A tool's face for the model."""

import re
from collections import Counter
from collections.abc import Iterable

from planbus.core.codec import short_hash
from planbus.core.pack import Pack, Tool
from planbus.tools.schemas import Json, standard, without

NAME_CHARS = 64


def shown_names(names: Iterable[str]) -> dict[str, str]:
    """For each tool, a distinct name that model servers allow. A legal name is kept as it is."""
    plain = {name: re.sub(r"^(?=[0-9-])|[^A-Za-z0-9_-]", "_", name, flags=re.ASCII) for name in names}
    taken = Counter(plain.values())
    return {
        name: text
        if len(text) <= NAME_CHARS and (text == name or taken[text] == 1)
        else f"{text[: NAME_CHARS - 9]}_{short_hash(name.encode())[:8]}"
        for name, text in plain.items()
    }


def description_of(tool: Tool) -> str:
    examples = ["Example requests:", *(f"- {example}" for example in tool.examples)] if tool.examples else []
    return "\n".join(part.strip() for part in (tool.description, tool.extension, *examples) if part)


def open_schema(tool: Tool) -> Json:
    """The arguments that are left to a caller."""
    return without(standard(tool.parameters), set(tool.bind))


def definitions_of(pack: Pack, names: Iterable[str]) -> dict[str, Json]:
    return {
        name: {
            "type": "function",
            "function": {
                "name": shown,
                "description": description_of(pack.tools[name]),
                "parameters": open_schema(pack.tools[name]),
            },
        }
        for name, shown in shown_names(names).items()
    }


def tool_definitions(pack: Pack, agent: str) -> list[Json]:
    """All of an agent's tools, as a model is shown them."""
    return list(definitions_of(pack, pack.agents[agent].tools).values())
