"""Puts a streamed completion together again."""

from collections import defaultdict

from msgspec import Struct

from planbus.models.messages import Choice, Completion, Function, Message, TokenCounts, ToolCall


class _CallDelta(Struct):
    index: int | None = None
    id: str | None = None
    function: Function | None = None


class _Delta(Struct):
    content: str | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    tool_calls: list[_CallDelta] | None = None


class _ChoiceDelta(Struct):
    delta: _Delta | None = None
    finish_reason: str | None = None


class Chunk(Struct):
    choices: list[_ChoiceDelta] | None = None
    model: str | None = None
    usage: TokenCounts | None = None


class Assembly:
    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self.size = 0
        self._completion = Completion([])
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._calls: dict[object, ToolCall] = {}

    def add(self, chunk: Chunk) -> str:
        """Gives the chunk's part of the answer's text."""
        completion = self._completion
        completion.model, completion.usage = chunk.model or completion.model, chunk.usage or completion.usage
        choice = chunk.choices[0] if chunk.choices else _ChoiceDelta()
        self.finish_reason, delta = choice.finish_reason or self.finish_reason, choice.delta or _Delta()
        for name in ("content", "refusal", "reasoning_content", "reasoning"):
            if text := getattr(delta, name):
                self._texts[name].append(text)
                self.size += len(text)
        for part in delta.tool_calls or ():
            self._add_call(part)
        return delta.content or ""

    def _add_call(self, part: _CallDelta) -> None:
        # Some servers number no call, and send each whole.
        place = (part.id or next(reversed(self._calls), 0)) if part.index is None else part.index
        call = self._calls.setdefault(place, ToolCall(Function(arguments="")))
        given = part.function or Function()
        call.id, call.function.name = part.id or call.id, given.name or call.function.name
        if isinstance(given.arguments, str):
            call.function.arguments += given.arguments
        elif given.arguments:
            call.function.arguments = given.arguments
        self.size += 1 + len(str(given.arguments))

    def completion(self) -> Completion:
        message = Message(tool_calls=list(self._calls.values()) or None)
        for name, parts in self._texts.items():
            setattr(message, name, "".join(parts))
        self._completion.choices = [Choice(message, self.finish_reason)]
        return self._completion
