"""A back end for HTTP tools, which notes each request."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = object()
"""Answer with this to close the connection without a reply."""


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    body: object


class Server(ThreadingHTTPServer):
    request_queue_size = 4096

    def handle_error(self, *_):
        """Clients are killed and time out on purpose."""


@contextmanager
def backend(answer=lambda seen: {"ok": True}):
    """`answer` gives a JSON value, or (status, headers, value). Set `release` to free handlers that wait on it."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, wbufsize = "HTTP/1.1", -1

        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            seen = Seen(self.command, self.path, dict(self.headers), json.loads(body) if body else None)
            server.seen.append(seen)
            reply = server.answer(seen)
            if reply is DROP:
                self.close_connection = True
                return
            status, headers, value = reply if isinstance(reply, tuple) else (200, {}, reply)
            body = json.dumps(value).encode()
            with suppress(OSError):
                self.send_response(status)
                for name, text in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(text))
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = do_PUT = do_DELETE = respond

        def log_message(self, *_):
            pass

    server = Server(("127.0.0.1", 0), Handler)
    server.seen, server.answer, server.release = [], answer, threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.release.set()
        server.shutdown()
        server.server_close()
