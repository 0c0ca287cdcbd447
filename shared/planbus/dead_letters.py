"""Refused records, each with its reason and where it came from."""

from base64 import b64decode, b64encode

import msgspec
from msgspec import Struct

from planbus.bus import Headers, Record
from planbus.core import limits
from planbus.core.codec import encode

SUBMISSION = "planbus-submission"
"""A header by which `submit` recognises its own refusals."""

LARGEST_ORIGINAL = 1 * limits.MIB


class DeadLetter(Struct, omit_defaults=True):
    reason: str
    topic: str
    partition: int
    offset: int
    task_id: str | None = None
    original: str | None = None
    original_base64: str | None = None
    """In place of `original`, where that is not text."""
    truncated: bool = False
    headers: dict[str, str] = {}

    @property
    def id(self) -> str:
        return f"{self.topic}:{self.partition}:{self.offset}"

    @property
    def value(self) -> bytes:
        return b64decode(self.original_base64) if self.original_base64 else (self.original or "").encode()

    @property
    def record_headers(self) -> Headers:
        return [(name, value.encode()) for name, value in self.headers.items() if name != SUBMISSION]


decode_letter = msgspec.json.Decoder(DeadLetter).decode


def letter_for(record: Record, reason: str, task_id: str | None = None) -> bytes:
    value = record.value or b""
    letter = DeadLetter(limits.clip(reason, 2000), record.topic, record.partition, record.offset, task_id)
    letter.truncated = len(value) > LARGEST_ORIGINAL
    try:
        letter.original = value.decode()[:LARGEST_ORIGINAL]
    except UnicodeDecodeError:
        letter.original_base64 = b64encode(value[:LARGEST_ORIGINAL]).decode()
    # Only the headers that give the record its meaning: others may hold an upstream system's secrets.
    for name, content in record.headers[:100]:
        if content and (name.startswith("ce_") or name in ("content-type", SUBMISSION)):
            letter.headers[name[:100]] = content[:1000].decode(errors="replace")
    return encode(letter)
