"""The lines of an export: a header, the revisions, the records as they were published, and a trailer."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import msgspec
from msgspec import Raw, Struct

from planbus.core.codec import FORMAT, Unreadable, encode, short_hash
from planbus.core.facts import partition_of
from planbus.core.history import Entry, decode_entry
from planbus.core.pack import Pack
from planbus.errors import PlanbusError


class Selection(Struct, omit_defaults=True, frozen=True):
    """Which tasks are wanted. A task is taken whole or not at all, since half a chain proves nothing."""

    task_id: str | None = None
    agent: str | None = None
    since: int | None = None
    until: int | None = None

    @property
    def is_everything(self) -> bool:
        return self == Selection()


class Header(Struct):
    export: int
    space: str
    source: Literal["topic", "sql"]
    at: int
    selection: Selection
    skipped: int
    """How many values in the source were not history records."""


class Revision(Struct):
    revision: str
    pack: Raw

    def read(self) -> Pack | None:
        """None if the pack is not the one that its name is the hash of."""
        body = bytes(self.pack)
        try:
            return Pack.model_validate_json(body) if short_hash(body) == self.revision else None
        except Unreadable:
            return None


class Quoted(Struct):
    """A record with a line break between its tokens. A fact is kept as its sender spelt it, so one may have any."""

    quoted: str


class Trailer(Struct, omit_defaults=True):
    digest: str
    """SHA-256 of all the lines above."""
    signature: str = ""


class Junk(Struct):
    reason: str


Line = Header | Revision | Entry | Trailer | Junk

_DECODERS: dict[bytes, msgspec.json.Decoder[Any]] = {
    b'{"export"': msgspec.json.Decoder(Header),
    b'{"revisio': msgspec.json.Decoder(Revision),
    b'{"quoted"': msgspec.json.Decoder(Quoted),
    b'{"digest"': msgspec.json.Decoder(Trailer),
}


def seal_of(digest: str) -> str:
    """What a trailer's signature signs. The prefix keeps a record's signature from standing in for it."""
    return f"export:{digest}"


def as_line(record: bytes) -> bytes:
    return encode(Quoted(record.decode())) if b"\n" in record else record


def place_of(entry: Entry) -> tuple[int, int, int]:
    """Records stand in the order of this."""
    return partition_of(entry.uid), entry.offset, entry.seq


def read_entry(record: bytes) -> Entry:
    """Raises one of `Unreadable`."""
    entry = decode_entry(record)
    if not all(0 <= number < 2**63 for number in (*place_of(entry), entry.at)):
        raise ValueError("its numbers are out of range")
    return entry


def read_lines(file: Iterable[bytes]) -> Iterator[tuple[int, bytes, Line]]:
    """Each line's number, its bytes (a quoted record's own), and what it holds. Line ends may be of either kind."""
    for number, text in enumerate(file, 1):
        if not (text := text.rstrip(b"\r\n")):
            continue
        try:
            decoder = _DECODERS.get(text[:9])
            line = decoder.decode(text) if decoder else read_entry(text)
            if isinstance(line, Quoted):
                text = line.quoted.encode()
                line = read_entry(text)
        except Unreadable as error:
            line = Junk(str(error))
        if isinstance(line, Header) and line.export > FORMAT:
            raise PlanbusError(f"the export has format {line.export}, and this planbus reads up to {FORMAT}")
        yield number, text, line
