"""Uvicorn as one of planbus's services: it leaves signals and logging to the process that hosts it."""

import asyncio
import socket
from contextlib import AbstractContextManager, nullcontext

import uvicorn
from starlette.types import ASGIApp

from planbus.service import Service

LAST_REQUESTS_SECONDS = 3


async def serve(app: ASGIApp, listener: socket.socket, service: Service, stopping: asyncio.Event) -> None:
    class Server(uvicorn.Server):
        def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
            return nullcontext()

        async def on_tick(self, counter: int) -> bool:
            service.ready.set()
            if service.stopping:
                stopping.set()
            return await super().on_tick(counter) or service.stopping

    # No access log: a sign-in link and an embedded script have a credential in their address.
    config = uvicorn.Config(
        app, ws="none", lifespan="off", log_config=None, access_log=False, server_header=False,
        timeout_keep_alive=75, timeout_graceful_shutdown=LAST_REQUESTS_SECONDS,
    )  # fmt: skip
    server = Server(config)
    try:
        await server.serve([listener])
    except asyncio.CancelledError:
        stopping.set()
        if server.started:
            await server.shutdown([listener])
        raise
