"""Diffs as reviewers see them: numbered, without secrets, and cut into parts that a model can read."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, NotRequired, TypedDict

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from planbus import PlanbusError

from .redaction import redact

REVIEW_BYTES = 300_000
"""Of one change. It bounds the cost of a review, and keeps the diff inside one result."""
FILE_BYTES = 100_000
PART_BYTES = 24_000
FULL = "past the size limit of a review"

_GENERATED = re.compile(
    r"(?:^|/)(?:vendor|node_modules)/|(?:\.lock|-lock\.(?:json|yaml)|go\.sum|\.min\.(?:js|css)|\.map|\.pb\.go|_pb2\.py)$"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_PREFIX = re.compile(r"^[abciow12]/")
_PREFIXED = re.compile(r'diff --git "?([abciow12])/.* "?(?!\1)[abciow12]/')
_NAMES = re.compile(r"^--- .*\n\+\+\+ ", re.MULTILINE)
_NUMBERED = re.compile(r"^([+-])(\d+) (.*)$", re.MULTILINE)


class File(TypedDict):
    """It has a `diff`, or a reason why it was `skipped`, or neither if there is nothing to read."""

    path: str
    old_path: NotRequired[str]
    diff: NotRequired[str]
    skipped: NotRequired[str]


class Line(NamedTuple):
    sign: str
    number: int
    """In the new file for `+`, and in the old one for `-`."""
    code: str


def read_diff(text: str) -> list[File]:
    """The files in the output of `git diff`, `git show` or `diff -u`."""
    text = _COLOUR.sub("", text).replace("\r\n", "\n").removeprefix("\ufeff")
    text = text if "\n" in text else text.replace("\r", "\n")
    if re.search(r"^diff --(?:cc|combined) ", text, re.MULTILINE):
        raise PlanbusError("this is the combined diff of a merge; compare with one parent, as in `git diff HEAD`")
    try:
        files = [file for block in re.split(r"(?m)^(?=diff --git )", text) for file in _read_block(block)]
    except UnidiffParseError:  # its message quotes the line, which may hold a secret
        raise PlanbusError("the diff is cut short or malformed; give the output of `git diff` as it is") from None
    if text.strip() and not files:
        raise PlanbusError("this is no unified diff; give the output of `git diff`")
    read = Counter(file["path"] for file in files if "diff" in file)
    if twice := [path for path, times in read.items() if times > 1]:
        raise PlanbusError(f"{twice[0]} is in the diff more than once; for several commits, use `git diff FIRST..LAST`")
    return files


def _read_block(block: str) -> Iterator[File]:
    """Names with spaces make a `diff --git` line ambiguous, so they are read from `---` and `+++` where those exist."""
    is_git = block.startswith("diff --git ")
    has_prefixes = not is_git or _PREFIXED.match(block)
    names = _NAMES.search(block) if is_git else None
    for patch in PatchSet(block[names.start() :] if names else block):
        new, old = _unquote(patch.target_file), _unquote(patch.source_file)
        new, old = (old if new == "/dev/null" else new), (new if old == "/dev/null" else old)
        if has_prefixes:
            new, old = _PREFIX.sub("", new), _PREFIX.sub("", old)
        yield _file(new, old, patch)


def read_local(text: str) -> list[File]:
    return within(read_diff(text))


def read_hunks(path: str, old_path: str, hunks: str) -> File:
    """One file as GitHub and GitLab give it: hunks with no header."""
    try:
        (patch,) = PatchSet(f"--- a\n+++ b\n{hunks}")
    except (UnidiffParseError, ValueError):
        return File(path=path, skipped="its diff is cut short")
    return _file(path, old_path, patch)


def _unquote(path: str) -> str:
    """git writes a path that is not ASCII as a C string."""
    path = path.rstrip(" ")  # mail and editors pad lines, and the rules go by a name's ending
    if not path.startswith('"'):
        return path
    return path[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


def _file(path: str, old_path: str, patch: PatchedFile) -> File:
    file = File(path=path) if old_path == path else File(path=path, old_path=old_path)
    if patch.is_binary_file:
        file["skipped"] = "binary"
    elif _GENERATED.search(path):
        file["skipped"] = "generated"
    elif patch and patch.target_file != "/dev/null":
        if sum(len(line.value) for hunk in patch for line in hunk) > FILE_BYTES:
            file["skipped"] = "too large"
        else:
            file["diff"] = "\n".join(_numbered(path, patch))
    return file


def _numbered(path: str, patch: PatchedFile) -> Iterator[str]:
    for hunk in patch:
        lines = [line for line in hunk if line.target_line_no or line.source_line_no]
        header, *texts = redact(path, [hunk.section_header, *(line.value.rstrip("\r\n") for line in lines)])
        yield f"@@ {header}".rstrip()
        for line, text in zip(lines, texts, strict=True):
            yield f"{line.line_type}{line.target_line_no or line.source_line_no} {text}"


def size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def within(files: list[File], room: int = REVIEW_BYTES) -> list[File]:
    """The same files, with those that do not fit marked as skipped."""
    fitted = []
    for file in files:
        needed = size(file) if "diff" in file else 0
        fitted.append(file if needed <= room else File(path=file["path"], skipped=FULL))
        room -= needed if needed <= room else 0
    return fitted


def into_parts(files: list[File]) -> list[list[File]]:
    """Small files share a part. A long one is cut between lines, which keep their numbers."""
    parts: list[list[File]] = []
    room = 0
    for piece in (piece for file in files if "diff" in file for piece in _pieces(file)):
        if size(piece) > room:
            parts.append([])
            room = PART_BYTES
        parts[-1].append(piece)
        room -= size(piece)
    return parts


def _pieces(file: File) -> Iterator[File]:
    lines: list[str] = []
    used = 0
    for line in file["diff"].split("\n"):
        if (used := used + size(line)) > PART_BYTES:
            yield file | {"diff": "\n".join(lines)}
            lines, used = [], size(line)
        lines.append(line)
    yield file | {"diff": "\n".join(lines)}


def changed_lines(file: File) -> list[Line]:
    return [Line(sign, int(number), code) for sign, number, code in _NUMBERED.findall(file["diff"])]
