"""Markdown and plain text."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from planbus.knowledge.readers.outline import Outline
from planbus.text import read_text

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_FRONT_MATTER = re.compile(r"---\n([\w-]+:.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE = re.compile(r"^title: *['\"]?(.*?)['\"]? *$", re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_PARAGRAPH_END = re.compile(r"\n[ \t]*\n|\n(?=(?:Q|问) ?\d* ?[:：])")
_PLAIN_HEADING = re.compile(r"(#{1,6}) +(.{1,200})(?:\n|\Z)|(.{1,200})\n(?:(={3,})|-{3,}) *(?:\n|\Z)")


def read(path: Path, outline: Outline) -> None:
    """Text stays as it was written, so that an answer can keep its links and lists."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    text = read_text(path)
    if front := _FRONT_MATTER.match(text):
        outline.title, text = "".join(_TITLE.findall(front[1])[:1]), text[front.end() :]
    lines = text.split("\n")
    for block in SyntaxTreeNode(MarkdownIt().enable("table").parse(text)).children:
        source = "\n".join(lines[slice(*block.map or (0, 0))])
        if block.type == "heading":
            outline.heading(int(block.tag[1]), _shown(block))
        elif block.type == "table":
            rows = (row for part in block.children for row in part.children)
            outline.table([[cell.children[0].content for cell in row.children] for row in rows])
        elif block.type == "html_block":
            outline.paragraph(_COMMENT.sub("", source))
        elif block.type != "hr":
            outline.paragraph(source)


def _shown(node: "SyntaxTreeNode") -> str:
    return "".join(part.content for part in node.walk() if part.type in ("text", "code_inline"))


def read_plain(path: Path, outline: Outline) -> None:
    """A heading is underlined, or starts with `#`."""
    for paragraph in _PARAGRAPH_END.split(read_text(path)):
        paragraph = paragraph.strip()
        if found := _PLAIN_HEADING.match(paragraph):
            outline.heading(len(found[1]) if found[1] else 1 if found[4] else 2, found[2] or found[3])
            paragraph = paragraph[found.end() :]
        outline.paragraph(paragraph)
