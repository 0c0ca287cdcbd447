"""The gateway's requests: counted by route, and traced where they may change something."""

import time
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from planbus.settings import Settings
from planbus.telemetry import context, metrics
from planbus.telemetry.tracing import NO_SPAN, start_tracing

Message = MutableMapping[str, Any]
Send = Callable[[Message], Awaitable[None]]
Receive = Callable[[], Awaitable[Message]]


class Observed:
    """A route is known by its template, since a path holds task IDs and visitors' tokens."""

    def __init__(self, app: Callable[[Message, Receive, Send], Awaitable[None]], space: str) -> None:
        self._app, self._space = app, space
        self._tracing = start_tracing(Settings(space=space), "gateway")

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request: dict[str, str | int] = {"method": scope["method"], "route": "", "status": 500}
        began = time.perf_counter()

        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                request["status"] = message["status"]
                metrics.REQUEST_SECONDS.labels(self._space, _route(scope)).observe(time.perf_counter() - began)
            await send(message)

        upstream = next((value for name, value in scope["headers"] if name == b"traceparent"), None)
        token = context.traceparent.set(context.read_traceparent(upstream))
        with self._tracing.serving(request) if scope["method"] not in ("GET", "HEAD", "OPTIONS") else NO_SPAN:
            try:
                await self._app(scope, receive, noting)
            finally:
                request["route"] = _route(scope)
                metrics.REQUESTS.labels(self._space, request["route"], request["status"]).inc()
        context.traceparent.reset(token)


def _route(scope: Message) -> str:
    return str(getattr(scope.get("route"), "path_format", ""))
