"""Tokens travel outside the fold, and the result is the authority."""

import json
import queue
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from planbus.streams import read_stream
from tests.assistant.support import KNOWS, ORDERS, TALKER, desk, turn
from tests.support.backend import Server
from tests.support.engine import engine, until
from tests.support.packs import traced

REFUND = "How many days does a refund take?"
STOP = {"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 9, "completion_tokens": 4}}


@contextmanager
def dripping():
    """A model server that sends each chunk when the test gives it. None closes the connection."""
    chunks = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
            while (chunk := chunks.get(timeout=60)) is not None:
                self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def give(*parts):
        for part in parts:
            chunks.put(delta(content=part) if isinstance(part, str) else part)

    with Server(("127.0.0.1", 0), Handler) as server:
        server.url, server.give = f"http://127.0.0.1:{server.server_port}/v1", give
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def delta(**parts):
    return {"choices": [{"delta": parts}]}


async def shows(e, text):
    async def does():
        return await read_stream(e.space.store, "test", "t") == text

    await until(does)


async def test_the_text_grows_without_thinking_or_half_a_mark_and_starts_again_after_a_break(tmp_path):
    with dripping() as server:
        async with engine(desk(tmp_path, TALKER | KNOWS, server)) as e:
            await e.submit(turn(REFUND))
            server.give("<think>Say five.</think>", "About a ")
            await shows(e, "About a")
            server.give(None, "Five ", "days [")
            await shows(e, "Five days")
            server.give("1].", STOP, None)
            (ended,) = await e.wait("t")
            assert (ended["output"]["text"], ended["usage"]["output_tokens"]) == ("Five days [1].", 4)
            assert "About a" not in json.dumps(e.history())


async def test_a_tool_call_that_arrives_in_pieces_is_made_whole(tmp_path):
    def piece(**function):
        return delta(tool_calls=[{"index": 0, "function": function}])

    with dripping() as server:
        server.give(piece(name="orders"), piece(arguments='{"id":'), piece(arguments='"A1"}'), STOP, None)
        server.give("It was sent.", STOP, None)
        async with engine(desk(tmp_path, TALKER | {"tools": ["orders"]}, server, tools={"orders": ORDERS})) as e:
            assert (await e.run(turn("Where is A1?")))["output"] == {"text": "It was sent."}
    assert traced(tmp_path) == ["orders {'id': 'A1'}"]
