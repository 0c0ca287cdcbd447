"""An OpenAI-compatible server with canned answers. It shares the cores with what is measured, so it parses little.

The request's model picks the answer: `planner` plans, or concludes if the request holds the words "final answer";
`validator` approves; any other gives a result. A GET of any path gives the number of calls so far.
"""

import asyncio
import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import cast

import uvloop

from bench.child import Child, reply, requests
from bench.workloads import PLAN, RESULT, VERDICT, Json

HOST = "127.0.0.1"

_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
# Quotes inside a message are escaped, so a prompt cannot match.
_ROLE = re.compile(rb'"model": ?"(planner|validator)"')


def _response(body: Json) -> bytes:
    data = json.dumps(body).encode()
    return b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%b" % (len(data), data)


def _completion(answer: Json) -> bytes:
    message = {"role": "assistant", "content": json.dumps(answer)}
    return _response(
        {
            "id": "canned",
            "object": "chat.completion",
            "created": 0,
            "model": "canned",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 200, "completion_tokens": 40, "total_tokens": 240},
        }
    )


_PLAN, _VERDICT, _RESULT = map(_completion, (PLAN, VERDICT, RESULT))


def _answer(body: bytes) -> bytes:
    role = _ROLE.search(body)
    if role is None:
        return _RESULT
    if role[1] == b"validator":
        return _VERDICT
    return _RESULT if b"final answer" in body else _PLAN


class _Connection(asyncio.Protocol):
    calls = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._write = cast(asyncio.Transport, transport).write
        self._unread = b""

    def data_received(self, data: bytes) -> None:
        self._unread += data
        while (start := self._unread.find(b"\r\n\r\n") + 4) >= 4:
            length = _LENGTH.search(self._unread, 0, start)
            end = start + (int(length[1]) if length else 0)
            if len(self._unread) < end:
                return
            if self._unread.startswith(b"GET"):
                self._write(_response({"calls": _Connection.calls}))
            else:
                _Connection.calls += 1
                self._write(_answer(self._unread[start:end]))
            self._unread = self._unread[end:]


@dataclass(frozen=True)
class ModelServer:
    port: int

    @property
    def url(self) -> str:
        """The base URL for an `openai` client."""
        return f"http://{HOST}:{self.port}/v1"

    def calls(self) -> int:
        with closing(HTTPConnection(HOST, self.port, timeout=10)) as connection:
            connection.request("GET", "/calls")
            return int(json.load(connection.getresponse())["calls"])


@contextmanager
def model_server() -> Iterator[ModelServer]:
    with closing(Child("bench.model_server")) as child:
        yield ModelServer(child.receive())


async def _serve() -> None:
    server = await asyncio.get_running_loop().create_server(_Connection, HOST, 0, backlog=4096)
    reply(server.sockets[0].getsockname()[1])
    await anext(requests())  # The parent sends nothing, so this lasts as long as the parent does.


if __name__ == "__main__":
    uvloop.run(_serve())
