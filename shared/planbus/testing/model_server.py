"""A model server that answers from a script."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from planbus.core.codec import encode


@dataclass(frozen=True)
class Request:
    body: dict[str, Any]
    headers: Mapping[str, str]

    @property
    def model(self) -> str:
        return str(self.body["model"])

    @property
    def messages(self) -> list[dict[str, Any]]:
        return list(self.body["messages"])

    @property
    def wants(self) -> str:
        """`ExecutionPlan`, `Verdict` or `Result`."""
        return str(self.body.get("response_format", {}).get("json_schema", {}).get("name", "Result"))

    @property
    def input(self) -> Any:
        """What planbus handed the model: the JSON that starts the last user message that has any."""
        contents = (message["content"] for message in reversed(self.messages) if message["role"] == "user")
        texts = (content if isinstance(content, str) else content[0]["text"] for content in contents)
        return json.JSONDecoder().raw_decode(next(text for text in texts if text.startswith("{")))[0]

    @property
    def tool_replies(self) -> list[Any]:
        return [json.loads(message["content"]) for message in self.messages if message["role"] == "tool"]


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any] | str = field(default_factory=dict)


@dataclass(frozen=True)
class HttpError:
    status: int
    message: str = "scripted error"
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Embedder:
    vector: Callable[[str], Sequence[float] | str]
    """Numbers, or base64 of 32-bit floats."""

    def reply(self, body: dict[str, Any]) -> dict[str, Any]:
        return {"data": [{"index": n, "embedding": self.vector(text)} for n, text in enumerate(body["input"])]}


@dataclass(frozen=True)
class Reranker:
    score: Callable[[str, str], float]
    """Of the query and one text."""

    def reply(self, body: dict[str, Any]) -> dict[str, Any]:
        scores = [self.score(body["query"], text) for text in body["documents"]]
        return {"results": [{"index": n, "relevance_score": score} for n, score in enumerate(scores)]}


class ModelServer:
    """The script is a function of the request, or maps each model's name to its answer.

    An answer is a text, a JSON value, a `ToolCall` (or a tuple of them), an `HttpError`, an `Embedder`, a
    `Reranker`, a function that gives one of these, or a list of them, which are given in turn with the last repeated.
    A token is counted for each four bytes.
    """

    def __init__(self, script: Mapping[str, Any] | Callable[[Request], Any]) -> None:
        self.script = script
        self.requests: list[Request] = []
        self._turns: dict[str, int] = {}
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.respond = self._respond
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def requests_to(self, model: str) -> list[Request]:
        return [request for request in self.requests if request.model == model]

    def _respond(self, request: Request) -> tuple[int, Mapping[str, str], Any]:
        with self._lock:
            self.requests.append(request)
            turn = self._turns[request.model] = self._turns.get(request.model, -1) + 1
        missing = HttpError(404, f"the script has no model {request.model!r}")
        answer = self.script.get(request.model, missing) if isinstance(self.script, Mapping) else self.script
        if isinstance(answer, list):
            answer = answer[min(turn, len(answer) - 1)]
        if callable(answer):
            answer = answer(request)
        if isinstance(answer, HttpError):
            return answer.status, answer.headers, {"error": {"message": answer.message}}
        if isinstance(answer, Embedder | Reranker):
            return 200, {}, answer.reply(request.body) | {"usage": {"total_tokens": len(encode(request.body)) // 4}}
        message = _message(answer, len(request.messages))
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        usage = {"prompt_tokens": len(encode(request.messages)) // 4, "completion_tokens": len(encode(message)) // 4}
        return 200, {}, {"object": "chat.completion", "model": request.model, "choices": [choice], "usage": usage}


def _message(answer: Any, position: int) -> dict[str, Any]:
    if not isinstance(answer, ToolCall | tuple):
        return {"role": "assistant", "content": _text(answer)}
    calls = [
        {
            "id": f"call_{position}_{n}",
            "type": "function",
            "function": {"name": c.name, "arguments": _text(c.arguments)},
        }
        for n, c in enumerate(answer if isinstance(answer, tuple) else [answer])
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def _events(completion: dict[str, Any]) -> bytes:
    """A completion as a stream of a few characters at a time."""
    (choice,) = completion["choices"]
    text, calls = choice["message"]["content"] or "", choice["message"].get("tool_calls", ())
    deltas: list[dict[str, Any]] = [{"content": text[start : start + 4]} for start in range(0, len(text), 4)]
    deltas += [{"tool_calls": [call | {"index": index}]} for index, call in enumerate(calls)]
    parts = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": choice["finish_reason"]}]
    chunks = [*({"choices": [part | {"index": 0}]} for part in parts), {"choices": [], "usage": completion["usage"]}]
    about = {"object": "chat.completion.chunk", "model": completion["model"]}
    return b"".join(b"data: %s\n\n" % data for data in [*(encode(about | chunk) for chunk in chunks), b"[DONE]"])


def _text(value: Any) -> str:
    return value if isinstance(value, str) else encode(value).decode()


class _Server(ThreadingHTTPServer):
    request_queue_size = 4096
    respond: Callable[[Request], tuple[int, Mapping[str, str], Any]]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # a client that has timed out, or was killed
            super().handle()

    def finish(self) -> None:
        with suppress(ConnectionError):
            super().finish()

    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        if len(received := self.rfile.read(length)) < length:
            raise ConnectionResetError
        request = Request(json.loads(received), dict(self.headers))
        status, headers, answer = self.server.respond(request)
        streams = status == 200 and request.body.get("stream")
        kind, body = ("text/event-stream", _events(answer)) if streams else ("application/json", encode(answer))
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any, **__: Any) -> None:
        pass
