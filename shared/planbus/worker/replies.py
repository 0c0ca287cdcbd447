"""Puts a reply on the bus, with its secrets scrubbed and in as many facts as its calls need."""

from collections.abc import Iterator

from msgspec import Raw, structs

from planbus.core import limits
from planbus.core.calls import Call
from planbus.core.codec import encode, short_hash
from planbus.core.facts import Progressed, Reply

USUAL_BYTES = 1 * limits.MIB


def encode_reply(reply: Reply) -> Iterator[bytes]:
    body = encode(reply)
    if len(body) <= USUAL_BYTES:
        yield body
        return
    head = {name: getattr(reply, name) for name in Reply.__struct_fields__ if name != "calls"}
    calls: list[Call] = []
    size = 0
    for call in map(_fitting, reply.calls):
        length = len(encode(call))
        if calls and size + length > USUAL_BYTES:
            yield encode(Progressed(**head, calls=calls))
            calls, size = [], 0
        calls.append(call)
        size += length
    if calls:
        yield encode(Progressed(**head, calls=calls))
    yield encode(structs.replace(reply, calls=[]))


def _fitting(call: Call) -> Call:
    if len(call.input) <= 2 * limits.MIB:
        return call
    note = {"omitted_bytes": len(call.input), "hash": short_hash(bytes(call.input))}
    return structs.replace(call, input=Raw(encode(note)))
