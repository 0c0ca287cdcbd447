"""One chat completion."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import msgspec
import openai

from planbus.core import limits
from planbus.core.codec import Unreadable, encode
from planbus.core.pack import Model
from planbus.environment import expand
from planbus.errors import DependencyError, PlanbusError, ToolError
from planbus.models.chunks import Assembly, Chunk
from planbus.models.messages import Completion
from planbus.streams import TokenStream
from planbus.telemetry.context import trace_headers
from planbus.web import error_for

IDLE_SECONDS = 30
"""How long a connection is kept. With the usual 5, each burst of commands would open its own."""

_decode = msgspec.json.Decoder(Completion).decode


class Endpoint:
    def __init__(self, model: Model) -> None:
        self.model = expand(model.model)
        base_url = expand(model.base_url) if model.base_url else os.environ.get("OPENAI_BASE_URL") or None
        key = os.environ.get(model.api_key_env)
        if not key and base_url is None:
            raise PlanbusError(
                f"no model is configured: set {model.api_key_env}, or OPENAI_BASE_URL for another server"
            )
        # The machine is the one layer that retries, the run keeps the time, and the gate limits concurrency.
        unlimited = type(openai.DEFAULT_CONNECTION_LIMITS)(max_connections=0, keepalive_expiry=IDLE_SECONDS)
        transport = openai.DefaultAioHttpClient(limits=unlimited)
        client = openai.AsyncOpenAI(
            api_key=key or "none", base_url=base_url, max_retries=0, timeout=None, http_client=transport
        )
        # The client reads its headers over and over, so those that only describe this machine are left out.
        usage_headers = [name for name in client.default_headers if name.lower().startswith("x-stainless")]
        omitted: dict[str, Any] = dict.fromkeys(usage_headers, openai.omit)
        self.client = client.with_options(default_headers=omitted)
        self._url = str(client.base_url.join("chat/completions"))
        is_openai = client.base_url.host == "api.openai.com"
        self.max_tokens_parameter = model.max_tokens_parameter or (
            "max_completion_tokens" if is_openai else "max_tokens"
        )

    async def complete(self, request: dict[str, Any]) -> Completion:
        return _read(await self.post(self._url, request))

    async def post(self, path: str, request: dict[str, Any]) -> bytes:
        """`path` is under the base URL, or is a whole one."""
        with _explained():
            # `post` skips the typed layer of `chat.completions.create`, which costs a fifth of a call's CPU.
            return await self.client.post(path, content=encode(request), cast_to=bytes, options=_options())

    async def stream(self, request: dict[str, Any], tokens: TokenStream) -> Completion:
        request = request | {"stream": True, "stream_options": {"include_usage": True}}
        assembly = Assembly()
        tokens.restart()
        with _explained(), closing(tokens):
            chunks = await self.client.post(
                self._url, content=encode(request), cast_to=object, options=_options(),
                stream=True, stream_cls=openai.AsyncStream[object],
            )  # fmt: skip
            async with chunks:
                if "json" in chunks.response.headers.get("content-type", ""):  # a server that does not stream
                    return _read(await chunks.response.aread())
                async for chunk in chunks:
                    if text := assembly.add(msgspec.convert(chunk, Chunk)):
                        tokens.add(text)
                    _check_size(assembly.size)
        if assembly.finish_reason is None:
            raise DependencyError("its stream broke off")
        return assembly.completion()

    async def close(self) -> None:
        await self.client.close()


def _options() -> openai.RequestOptions:
    """The client would deep-copy a default for each of these, and draw a key that it never sends, on every call."""
    headers: dict[str, Any] = {"x-stainless-retry-count": openai.omit, **trace_headers()}
    return {
        "params": {}, "headers": headers, "max_retries": 0, "timeout": None, "idempotency_key": "",
        "security": {"bearer_auth": True},
    }  # fmt: skip


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        response = error.response
        raise error_for(response.status_code, response.text, response.headers.get("retry-after")) from None
    except openai.APIConnectionError as error:
        raise DependencyError(f"cannot connect ({type(error.__cause__).__name__})") from None
    except (openai.APIError, *Unreadable) as error:
        raise DependencyError(f"its stream failed: {error}") from None


def _check_size(size: int) -> None:
    if size > limits.REPLY_BYTES:
        raise ToolError(f"its reply is larger than {limits.REPLY_BYTES} bytes")


def _read(body: bytes) -> Completion:
    _check_size(len(body))
    try:
        completion = _decode(body)
    except Unreadable as error:
        raise DependencyError(f"its reply is not a chat completion: {error}") from None
    if not completion.choices:
        raise DependencyError("its reply has no choices")
    return completion
