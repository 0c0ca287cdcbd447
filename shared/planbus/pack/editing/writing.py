"""Writes values as YAML, the way that a person would."""

import io
import re
import sys
import textwrap
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, FoldedScalarString, LiteralScalarString

from planbus.core.codec import encode

LINE = 100
_FOLD = re.compile(rf"(?=.{{{LINE}}}).{{1,{LINE - 1}}}\S(?= \S)")


def as_block(value: dict[str, Any] | list[Any]) -> str:
    """Each entry starts a line, and the last line has no end."""
    yaml, text = YAML(), io.StringIO()
    yaml.width = sys.maxsize
    yaml.indent(mapping=2, sequence=4, offset=2)
    styled = _styled(value)
    styled.fa.set_block_style()
    yaml.dump(styled, text)
    return textwrap.dedent(text.getvalue()).removesuffix("...\n").rstrip("\n")


def _styled(value: Any, is_item: bool = False) -> Any:
    if isinstance(value, str):
        return _text(value)
    if not isinstance(value, dict | list):
        return value
    styled: Any
    if isinstance(value, dict):
        styled = CommentedMap((_plain(key), _styled(child)) for key, child in value.items())
    else:
        styled = CommentedSeq(_styled(child, is_item=True) for child in value)
    written = encode(value)
    short = len(written) < LINE and b"\\n" not in written
    children = list(value.values()) if isinstance(value, dict) else value
    has_prose = isinstance(value, dict) and not is_item and any(isinstance(c, str) and " " in c for c in children)
    is_section = has_prose or any(map(_holds_mapping, children))
    (styled.fa.set_flow_style if short and not is_section else styled.fa.set_block_style)()
    return styled


def _holds_mapping(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_holds_mapping, value)))


def _text(text: str) -> Any:
    lines = text.removesuffix("\n").split("\n")
    if lines[0][:1].strip() and lines[-1] and all(line.isprintable() and line == line.rstrip() for line in lines):
        if "\n" in text:
            return LiteralScalarString(text)
        if len(text) > LINE:
            folded = FoldedScalarString(text)
            folded.fold_pos = [match.end() for match in _FOLD.finditer(text)]
            return folded
    return _plain(text)


def _plain(text: str) -> Any:
    return text if text.isprintable() and text[:1] not in "?:" else DoubleQuotedScalarString(text)
