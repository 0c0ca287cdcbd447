"""Turns a file into documents. Each kind of file has a reader, which keeps what structure it has."""

import zipfile
from collections.abc import Callable
from pathlib import Path, PurePath

from planbus.core.limits import MIB
from planbus.errors import PlanbusError
from planbus.knowledge.chunks import Document
from planbus.knowledge.files import FILE_BYTES, SUFFIXES, Source
from planbus.knowledge.readers import html, markdown, office, records, tables
from planbus.knowledge.readers.outline import Outline

_PROSE: dict[str, Callable[[Path, Outline], None]] = {
    "markdown": markdown.read,
    "text": markdown.read_plain,
    "html": html.read,
    "word": office.read_word,
    "pdf": office.read_pdf,
}
_TABLES = {"delimited": tables.read_delimited, "workbook": tables.read_workbook}


def read(source: Source, tokens: int) -> list[Document]:
    try:
        documents = _read(source, tokens)
        if not any(document.chunks for document in documents):
            raise PlanbusError(f"{source.path}: it is empty, or has only a header")
    except PlanbusError as error:
        is_upload = source.path.name != PurePath(source.name).name
        raise PlanbusError(str(error).replace(str(source.path), source.name)) if is_upload else error from None
    return documents


def _read(source: Source, tokens: int) -> list[Document]:
    name, path = PurePath(source.name), source.path
    _check_size(path)
    kind = SUFFIXES.get(name.suffix.lower())
    if kind is None:
        raise PlanbusError(f"{path}: this kind of file cannot be read; save it as one of {' '.join(SUFFIXES)}")
    if kind == "records":
        return records.read(path, tokens)
    if kind in _TABLES:
        return [Document(source.name, name.stem, _TABLES[kind](path, tokens))]
    outline = Outline()
    _PROSE[kind](path, outline)
    return [outline.document(source.name, name.stem, tokens)]


def _check_size(path: Path) -> None:
    try:
        size = path.stat().st_size
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
    except (OSError, zipfile.BadZipFile) as error:
        raise PlanbusError(f"{path}: {getattr(error, 'strerror', error)}") from None
    if size > FILE_BYTES:
        raise PlanbusError(f"{path}: it holds more than {FILE_BYTES // MIB} MiB; split it")
