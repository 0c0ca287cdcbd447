"""The parts of a chat completion that planbus reads."""

from typing import Any

from msgspec import Struct


class Function(Struct):
    name: str | None = None
    arguments: Any = None


class ToolCall(Struct):
    function: Function
    id: str | None = None


class Message(Struct, omit_defaults=True):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[ToolCall] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    cut_off: bool = False


class Choice(Struct):
    message: Message
    finish_reason: str | None = None


class TokenCounts(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(Struct):
    choices: list[Choice]
    model: str | None = None
    usage: TokenCounts | None = None
