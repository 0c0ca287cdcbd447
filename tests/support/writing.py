"""A model server that writes its answer one word at a time, as a test gives them."""

import json
from contextlib import asynccontextmanager

from aiohttp import web


@asynccontextmanager
async def writing_model(words):
    """Streams what is put in the queue, up to None."""

    async def complete(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        while (word := await words.get()) is not None:
            await response.write(b"data: %b\n\n" % json.dumps({"choices": [{"delta": {"content": word}}]}).encode())
        last = {"choices": [{"finish_reason": "stop"}], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}
        await response.write(b"data: %b\n\ndata: [DONE]\n\n" % json.dumps(last).encode())
        return response

    app = web.Application()
    app.router.add_post("/chat/completions", complete)
    await (runner := web.AppRunner(app, shutdown_timeout=0.1)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
