"""Reads YAML that anyone may have typed: its values, and where in the text each one stands."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from planbus.core import limits
from planbus.core.codec import decode, encode
from planbus.errors import PlanbusError

Json = dict[str, Any]


class TextError(PlanbusError):
    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


@dataclass(slots=True)
class Span:
    start: int
    end: int
    line: int
    block: bool = False
    """Whether it is a mapping or a list with each entry on a line of its own."""
    mapping: bool = False
    name: str = ""
    anchor: str | None = None
    children: list["Span"] = field(default_factory=list)
    """For a mapping, keys and values in turn."""
    weight: int = 1
    """About how many bytes it has once its aliases are written out."""
    height: int = 0

    def leaves(self) -> Iterator["Span"]:
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()

    def line_of(self, key: tuple[str | int, ...]) -> int:
        """The line of a key, or of the nearest section above it that the text has."""
        if key and self.mapping:
            for name, value in zip(self.children[::2], self.children[1::2], strict=True):
                if name.name == str(key[0]):
                    return max(name.line, value.line_of(key[1:])) if key[1:] and value.children else name.line
        elif key and isinstance(key[0], int) and key[0] < len(self.children):
            return self.children[key[0]].line_of(key[1:])
        return self.line


@lru_cache(maxsize=16)
def read(text: str) -> tuple[Json, Span]:
    """The document as JSON values, and its outline. Callers share them, so neither may be changed."""
    if len(text) > limits.PACK_BYTES:
        raise TextError(f"the pack is larger than {limits.PACK_BYTES} bytes; split it")
    try:
        root = _outline(text)
        document = decode(encode(YAML(typ="safe", pure=True).load(text)))
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        remedy = "indent with plain spaces, and quote a value that holds ': ' or ${...}, or starts with {"
        message = f"this is not valid YAML: {getattr(error, 'problem', None) or error}; {remedy}"
        raise TextError(message, mark.line + 1 if mark else 1) from None
    if not isinstance(document, dict):
        raise TextError("a pack is a mapping, which starts with `name: ...`")
    return document, root.children[0]


def _outline(text: str) -> Span:
    """It is taken before the values are built, as a few aliases can stand for gigabytes."""
    stack, anchored = [Span(0, 0, 1)], dict[str, Span]()
    for event in YAML(typ="safe", pure=True).parse(text):
        span = Span(event.start_mark.index, event.end_mark.index, event.start_mark.line + 1)
        if isinstance(event, events.CollectionStartEvent):
            span.block, span.mapping = not event.flow_style, isinstance(event, events.MappingStartEvent)
            span.anchor = event.anchor
            anchored.pop(event.anchor, None)
            stack.append(span)
            if len(stack) > limits.NESTING:
                raise TextError(f"the pack nests deeper than {limits.NESTING} levels", span.line)
            continue
        if isinstance(event, events.CollectionEndEvent):
            end, span = span.end, stack.pop()
            span.end = span.children[-1].end if span.block else end
        elif isinstance(event, events.ScalarEvent):
            span.name, span.anchor, span.weight = event.value, event.anchor, 1 + len(event.value)
            span.end = span.start + len(text[span.start : span.end].rstrip())
            if span.start == span.end and stack[-1].mapping and len(stack[-1].children) % 2:
                span.start = span.end = stack[-1].children[-1].end  # a key with no value ends with its own line
        elif isinstance(event, events.AliasEvent):
            if event.anchor not in anchored:
                raise TextError(f"the alias *{event.anchor} has no anchor that ends before it", span.line)
            span.weight, span.height = anchored[event.anchor].weight, anchored[event.anchor].height
        else:
            continue
        if span.anchor:
            anchored[span.anchor] = span
        parent = stack[-1]
        parent.children.append(span)
        parent.weight += span.weight
        parent.height = max(parent.height, span.height + 1)
        if parent.weight > limits.PACK_BYTES or parent.height > limits.NESTING:
            raise TextError("with its aliases written out, the pack is too large or too deep; use fewer", span.line)
    return stack[0]
