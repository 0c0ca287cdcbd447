"""Finds the files of a base, and the name that each goes by."""

from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import NamedTuple

from planbus.core.limits import MIB
from planbus.errors import PlanbusError
from planbus.sheets import DELIMITED, WORKBOOKS

KINDS = {
    "markdown": (".md", ".markdown"),
    "text": (".txt", ".text"),
    "html": (".html", ".htm"),
    "delimited": DELIMITED,
    "workbook": WORKBOOKS,
    "word": (".docx",),
    "pdf": (".pdf",),
    "records": (".jsonl", ".ndjson", ".json"),
}
SUFFIXES = {suffix: kind for kind, suffixes in KINDS.items() for suffix in suffixes}
FILE_BYTES = 256 * MIB


class Source(NamedTuple):
    name: str
    """The file's name, or its path within a folder that was given."""
    path: Path


def given_files(paths: Iterable[Path]) -> tuple[list[Source], list[Path]]:
    """The files to read, and those in the folders that are of no known kind."""
    sources: list[Source] = []
    others: list[Path] = []
    for path in paths:
        if not path.is_dir():
            sources.append(Source(path.name, path))
            continue
        files = _within(path)
        others += [file for file in files if file.suffix.lower() not in SUFFIXES]
        sources += [Source(f.relative_to(path).as_posix(), f) for f in files if f.suffix.lower() in SUFFIXES]
    if not sources:
        raise PlanbusError(f"there is no file to read; the kinds are {' '.join(SUFFIXES)}")
    return list(dict.fromkeys(sources)), others


def shipped_files(folder: Path, patterns: Iterable[str]) -> list[Source]:
    """A revision can be edited from afar, so it reaches nothing outside the pack's folder."""
    paths: list[Path] = []
    for pattern in patterns:
        parts = PurePath(pattern)
        if parts.is_absolute() or ".." in parts.parts or not parts.parts:
            raise PlanbusError(f"{pattern!r} is not a path inside the pack's folder; use `planbus kb add` for others")
        try:
            matches = sorted(folder.glob(pattern))
        except ValueError as error:
            raise PlanbusError(f"{pattern!r}: {error}") from None
        if not matches:
            raise PlanbusError(f"nothing in the pack's folder matches {pattern!r}")
        paths += matches
    return given_files(paths)[0] if paths else []


def _within(folder: Path) -> list[Path]:
    """Without hidden files, and the lock files that Office leaves."""
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return [file for file in files if not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)]
