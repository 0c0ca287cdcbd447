"""The record of one call: to a model, a tool, a knowledge base or memory."""

from typing import Literal

from msgspec import Raw, Struct

from planbus.core.codec import short_hash
from planbus.core.plans import Usage

NOTHING = Raw(b"null")

CallKind = Literal[
    "model",
    "read",  # these two are tools
    "write",
    "lookup",  # in a knowledge base, among an agent's tools, or in memory
]

CallStatus = Literal[
    "done",
    "refused",  # it answered no, and would again
    "failed",  # it did not answer, and nothing happened
    "unknown",  # it was sent, and nobody knows what came of it
]


class Call(Struct, omit_defaults=True):
    key: str
    """Names the call within its subtask. For a write, this is the idempotency key."""
    kind: CallKind
    name: str
    status: CallStatus
    at: int = 0
    ms: int = 0
    input: Raw = NOTHING
    """A tool's arguments, or the messages added since the previous model call."""
    output: Raw = NOTHING
    error: str = ""
    version: str = ""
    """The model, as its server named it."""
    usage: Usage | None = None
    repeatable: bool = False
    """Whether a write with an unknown result may be sent again without asking a person."""


def write_hash(tool: str, arguments: bytes | Raw) -> str:
    """Names a write by what it does, whichever subtask asks for it. The arguments are canonical JSON."""
    return short_hash(tool.encode() + b"\0" + bytes(arguments))


class Writes(Struct, omit_defaults=True):
    """What one subtask has done to the world, and what people have allowed it. It outlives attempts and edits."""

    epoch: str
    """The key store's epoch from before the subtask first ran. While it stands, no record means no write."""
    made: dict[str, Call] = {}
    grants: dict[str, str] = {}
    """The writes that a person allowed, by key, each with the epoch at that moment."""
    begun: bool = False
    """Whether a worker has said that it is about to write."""
