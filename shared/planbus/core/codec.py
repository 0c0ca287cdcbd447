"""JSON and hashing, the same way everywhere."""

from hashlib import sha256
from typing import Any

import msgspec

FORMAT = 1
"""The version that facts, commands, history and snapshots carry."""

encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder().decode
canonical = msgspec.json.Encoder(order="deterministic").encode

Unreadable = (msgspec.MsgspecError, ValueError, RecursionError)
"""What decoding untrusted bytes can raise."""


def short_hash(data: bytes) -> str:
    return sha256(data).hexdigest()[:24]


def fingerprint(value: Any) -> str:
    """A hash that does not depend on the order of keys."""
    return short_hash(canonical(value))
