"""What every request passes before it is routed: its credential, the cross-site check, and the limits."""

import asyncio
import secrets
from contextlib import suppress
from urllib.parse import unquote

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from planbus import webhooks
from planbus.core.limits import KIB, MIB
from planbus.tokens import Token, hash_of
from planbus_services.gateway.access import Caller
from planbus_services.gateway.errors import answer_error
from planbus_services.gateway.passes import VISITOR_PREFIX, Pass
from planbus_services.gateway.site import Site

HEALTH, SIGN_IN, WEBHOOKS, EMBED = "/healthz", "/sign-in", "/v1/webhooks/", "/embed/"
FOR_OTHER_SITES = (EMBED, "/v1/chat", "/v1/models")
UPLOADS = ("/documents", "/import")
BODY_BYTES, UPLOAD_BYTES, VISITOR_BYTES = 4 * MIB, 100 * MIB, 64 * KIB
NO_SUCH_TOKEN = "this token is not one of this space's, or it has expired or been revoked"

POLICY = (
    "default-src 'self'; style-src 'self' 'nonce-{}'; style-src-attr 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
HEADERS = {"x-content-type-options": "nosniff", "referrer-policy": "same-origin"}
# With `*`, a browser shows no other site an answer to a request that had a cookie.
CORS = {
    "access-control-allow-origin": "*",
    "access-control-allow-methods": "GET, POST, DELETE",
    "access-control-allow-headers": "authorization, *",
    "access-control-expose-headers": "retry-after",
    "access-control-max-age": "7200",
}


def brings_own_credential(path: str) -> bool:
    """Signing in has a token or a link's code, and a webhook has its sender's signature. Health needs nothing."""
    return path in (HEALTH, SIGN_IN) or path.startswith(WEBHOOKS)


class Gate:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A task's ID may hold a slash. It stays escaped through routing, and `{name:text}` gives it back.
        parts = scope["raw_path"].decode(errors="replace").split("/")
        path = scope["path"] = "/".join(unquote(part).replace("%", "%25").replace("/", "%2F") for part in parts)
        request, shared = Request(scope), path.startswith(FOR_OTHER_SITES)
        request.state.nonce = secrets.token_urlsafe(16)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS | CORS if shared else HEADERS)
                headers.setdefault("content-security-policy", POLICY.format(request.state.nonce))
                headers.setdefault("cache-control", "private, no-cache" if "etag" in headers else "no-store")
            await send(message)

        if shared and request.method == "OPTIONS" and "access-control-request-method" in request.headers:
            await send_with_headers({"type": "http.response.start", "status": 204, "headers": []})
            await send({"type": "http.response.body"})
            return
        try:
            limited = _limited(request, receive, await self._admit(request, path))
        except HTTPException as error:
            await (await answer_error(request, error))(scope, receive, send_with_headers)
        else:
            await self._app(scope, limited, send_with_headers)

    async def _admit(self, request: Request, path: str) -> int:
        """Gives the most that the body may have."""
        site = self._site
        if brings_own_credential(path):
            if path != HEALTH:
                site.stranger_requests.spend(request.client.host if request.client else "")
            return webhooks.BODY_BYTES if path.startswith(WEBHOOKS) else VISITOR_BYTES
        caller = request.state.caller = await self._identify(request, path)
        (site.visitor_requests if caller.visitor else site.requests).spend(caller.id)
        is_upload = path.endswith(UPLOADS) and request.headers.get("content-type", "").startswith("multipart/")
        if is_upload and caller.can("editor"):
            return UPLOAD_BYTES
        return VISITOR_BYTES if caller.visitor else BODY_BYTES

    async def _identify(self, request: Request, path: str) -> Caller:
        site = self._site
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if path.startswith(EMBED):  # a script tag can send no header
            return await _holder(site, site.passes.open("visitor", path.split("/")[2].removeprefix(VISITOR_PREFIX)))
        if scheme.lower() == "bearer":
            if (secret := secret.strip()).startswith(VISITOR_PREFIX):
                return await _holder(site, site.passes.open("visitor", secret.removeprefix(VISITOR_PREFIX)))
            return Caller(site, await active_token(site, hash_of(secret)))
        if site.passes.cookie not in request.cookies:
            raise not_signed_in("sign in, or send `Authorization: Bearer TOKEN`; `planbus tokens create` makes one")
        caller = await _holder(site, site.passes.open("session", request.cookies[site.passes.cookie]))
        if request.method not in ("GET", "HEAD") and not is_same_origin(request, site):
            raise HTTPException(403, "a cookie counts only in requests from the console's own pages; send a token")
        return caller


async def _holder(site: Site, found: Pass | None) -> Caller:
    if found is None or found.id in site.tokens.signed_out:
        raise not_signed_in(NO_SUCH_TOKEN)
    return Caller(site, await active_token(site, found.token_hash), found)


async def active_token(site: Site, token_hash: str) -> Token:
    if token_hash not in site.tokens.known:
        with suppress(HTTPException, TimeoutError):  # past this rate, a new token just waits to be heard of
            site.token_lookups.spend("")
            await asyncio.wait_for(site.tokens.look_again(), 2)
    if token := site.tokens.active(token_hash):
        return token
    raise not_signed_in(NO_SUCH_TOKEN)


def not_signed_in(message: str) -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def is_same_origin(request: Request, site: Site) -> bool:
    """Another port or subdomain is the same site to a cookie, and is refused here."""
    if whence := request.headers.get("sec-fetch-site"):
        return whence == "same-origin"
    origin = request.headers.get("origin", "")
    return origin == site.settings.url or origin.partition("://")[2] == request.headers.get("host")


def _limited(request: Request, receive: Receive, most: int) -> Receive:
    too_large = HTTPException(413, f"the body is larger than {most} bytes")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    left = most

    async def receive_counted() -> Message:
        nonlocal left
        message = await receive()
        if (left := left - len(message.get("body", b""))) < 0:
            raise too_large
        return message

    return receive_counted
