"""What the REST APIs of GitHub and GitLab share: a bearer token, numbered pages and rate limits."""

import json
import os
import time
from itertools import count
from typing import Any, Self

import aiohttp

from planbus import DependencyError, PlanbusError

MOST_BYTES = 32 * 1024 * 1024
LIMITED_SECONDS = 60
"""How long GitHub asks a client to wait when it names no time."""


class RefusedError(PlanbusError):
    """Asking again would get the same answer."""


class Api:
    lag_seconds = 5.0

    def __init__(self, service: str, default_url: str) -> None:
        self._service, self._variable = service, f"{service.upper()}_TOKEN"
        self._url = (os.environ.get(f"{service.upper()}_API_URL") or default_url).rstrip("/")
        if not (token := os.environ.get(self._variable, "").strip()):
            raise PlanbusError(f"set {self._variable} to a token that can read and comment on changes")
        headers = {"Authorization": f"Bearer {token}", "User-Agent": "planbus"}
        self._session = aiohttp.ClientSession(headers=headers, trust_env=True)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def get(self, path: str) -> Any:
        return self._json((await self.request("GET", path))[0])

    async def page(self, path: str, page: int, size: int) -> tuple[list[Any], bool]:
        """By number, and not by the link that a reply gives: behind a proxy, that may name another host."""
        body, more = await self.request("GET", path, params={"page": page, "per_page": size})
        return self._json(body), more

    async def every(self, path: str) -> list[Any]:
        items = []
        for number in count(1):
            page, more = await self.page(path, number, 100)
            items += page
            if not more or not page:
                break
        return items

    async def request(self, method: str, path: str, **options: Any) -> tuple[bytes, bool]:
        """The reply, and whether it has a next page."""
        try:
            # A renamed repository redirects. A POST that followed would become a GET, and seem to have worked.
            async with self._session.request(
                method, self._url + path, allow_redirects=method == "GET", **options
            ) as reply:
                body = bytearray()
                async for chunk in reply.content.iter_any():
                    body += chunk
                    if len(body) > MOST_BYTES:
                        raise RefusedError(f"{self._service} sent more than {MOST_BYTES} bytes for {path}")
        except aiohttp.ClientError as error:
            raise DependencyError(f"cannot reach {self._service} ({type(error).__name__})", sent=True) from None
        if reply.status >= 300:
            raise self._error(reply, path, body[:300].decode(errors="replace"))
        return bytes(body), "next" in reply.links or bool(reply.headers.get("X-Next-Page"))

    def _error(self, reply: aiohttp.ClientResponse, path: str, text: str) -> Exception:
        status, headers = reply.status, reply.headers
        said = f"{self._service} answered {status} to {reply.method} {path}: {text}"
        if (after := headers.get("Retry-After", "")).isdecimal():
            return DependencyError(said, retry_after=int(after))
        if status in (403, 429):
            for prefix in ("X-RateLimit", "RateLimit"):
                if (
                    headers.get(f"{prefix}-Remaining") == "0"
                    and (reset := headers.get(f"{prefix}-Reset", "")).isdecimal()
                ):
                    return DependencyError(said, retry_after=max(int(reset) - time.time(), 1))
        if status == 429 or (status == 403 and "rate limit" in text.lower()):
            return DependencyError(said, retry_after=LIMITED_SECONDS)
        if status >= 500 or status == 408:
            return DependencyError(said, sent=True)
        return RefusedError(said + (f"; check the rights of {self._variable}" if status in (401, 403, 404) else ""))

    def _json(self, body: bytes) -> Any:
        try:
            return json.loads(body)
        except ValueError:
            raise PlanbusError(f"{self._service} sent no JSON; check {self._service.upper()}_API_URL") from None
