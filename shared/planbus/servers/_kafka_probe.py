"""Whether a broker is ready for consumers.

The requests are written by hand, because a client would need an event loop and would log each refusal.
"""

import socket
import struct

from aiokafka.protocol.metadata import MetadataResponse_v1

from ._ports import HOST

OFFSETS_PARTITIONS = 4

_METADATA = (3, 1)
_FIND_COORDINATOR = (10, 1)
_DESCRIBE_GROUPS = (15, 0)


def is_ready(port: int) -> bool:
    # Names that differ by one in their last character hash to consecutive partitions, so these cover them all.
    return all(_coordinates(port, f"planbus-ready-{n}") for n in range(OFFSETS_PARTITIONS)) and _in_sync(port)


def _in_sync(port: int) -> bool:
    """Until a node has caught up, the cluster cannot afford to lose another."""
    every_topic = struct.pack(">i", -1)
    metadata = MetadataResponse_v1.decode(_ask(port, _METADATA, every_topic)[4:])
    node = next((broker[0] for broker in metadata.brokers if broker[2] == port), None)
    return node is not None and all(
        node in in_sync
        for *_, partitions in metadata.topics
        for *_, replicas, in_sync in partitions
        if node in replicas
    )


def _coordinates(port: int, group: str) -> bool:
    """Asking creates the offsets topic, which the first consumer would otherwise wait for."""
    found = _ask(port, _FIND_COORDINATOR, _string(group) + b"\0")
    if _error_code(found):
        return False
    (coordinator_port,) = struct.unpack(">i", found[-4:])
    # A coordinator is named before it has loaded its partition, and refuses this until it has.
    return not _error_code(_ask(coordinator_port, _DESCRIBE_GROUPS, struct.pack(">i", 1) + _string(group)))


def _ask(port: int, api: tuple[int, int], body: bytes) -> bytes:
    request = struct.pack(">hhi", *api, 0) + _string("planbus-ready") + body
    with socket.create_connection((HOST, port), timeout=5) as connection, connection.makefile("rb") as replies:
        connection.sendall(struct.pack(">i", len(request)) + request)
        size = int.from_bytes(replies.read(4))
        reply = replies.read(size)
    if not size or len(reply) < size:
        raise ConnectionError("The broker closed the connection")
    return reply


def _error_code(reply: bytes) -> int:
    """In both group replies it follows the correlation ID and one other 32-bit field."""
    return int.from_bytes(reply[8:10])


def _string(text: str) -> bytes:
    return struct.pack(">h", len(text)) + text.encode()
