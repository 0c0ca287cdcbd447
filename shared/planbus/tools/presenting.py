"""The three ways in which a tool's data comes back: to the model, as it is, or with its component."""

from typing import Any

from msgspec import Raw

from planbus.core import limits
from planbus.core.codec import decode, encode
from planbus.core.pack import Tool
from planbus.errors import PlanbusError
from planbus.tools.cards import card

DATA_BYTES = limits.RESULT_BYTES // 2


def for_model(tool: Tool, data: bytes | Raw) -> str:
    if not tool.result_prompt:
        return bytes(data).decode()
    return encode({"how_to_read": tool.result_prompt, "data": Raw(data)}).decode()


def as_output(name: str, tool: Tool, data: bytes | Raw) -> dict[str, Any]:
    """A result's `output`. `text` is what a chat shows: a card's title, or else the data itself."""
    value = decode(data)
    fits = len(data) <= DATA_BYTES
    if tool.component:
        return {
            **({"data": value} if fits else {}),
            "text": tool.component.title,
            "cards": [card(tool.component, value, name)],
        }
    if len(data) > limits.RESULT_BYTES - 8 * limits.KIB:
        raise PlanbusError(f"the data of {name} is too large for a result; narrow it with the tool's `reply.data`")
    text = value if isinstance(value, str) else bytes(data).decode()
    return {"data": value, "text": text if len(data) <= DATA_BYTES // 2 else limits.clip(text, 1000)}
