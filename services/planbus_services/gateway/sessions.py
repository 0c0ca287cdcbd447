"""Signing a browser in and out."""

import re
from typing import Annotated, Any

from fastapi import Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from planbus.tokens import Token, hash_of
from planbus_services.gateway.access import Anyone
from planbus_services.gateway.gate import SIGN_IN, active_token, is_same_origin, not_signed_in
from planbus_services.gateway.passes import LINK_SECONDS
from planbus_services.gateway.routing import api, promptly
from planbus_services.gateway.site import Site

SESSION_SECONDS = 7 * 86_400
OWN_PATH = re.compile(r"/(?![/\\]|sign-)[!-~]*")

router = api("access", "")


@router.get("/v1/me")
async def me(caller: Anyone) -> dict[str, Any]:
    """Whose token this is."""
    return {"name": caller.name, "roles": sorted(caller.roles), "space": caller.space.settings.space}


@router.get(SIGN_IN, include_in_schema=False)
async def follow_link(request: Request, code: str = "") -> Response:
    site: Site = request.app.state.site
    if (link := site.passes.open("link", code)) and (token := site.tokens.active(link.token_hash)):
        async with promptly():
            used = await site.space.store.write(f"link:{link.id}", {"used": "1"}, LINK_SECONDS, when={"used": None})
        if not used:
            return _signed_in(request, token, "/")
    if site.passes.open("session", request.cookies.get(site.passes.cookie, "")):
        return RedirectResponse("/", 303)
    raise not_signed_in("this link has been used or has expired; sign in with a token" if code else "sign in")


@router.post(SIGN_IN, include_in_schema=False)
async def sign_in(
    request: Request, token: Annotated[str, Form()] = "", then: Annotated[str, Form(alias="next")] = "/"
) -> Response:
    site: Site = request.app.state.site
    found = await active_token(site, hash_of(token.strip()))
    if {"origin", "sec-fetch-site"} & set(request.headers) and not is_same_origin(request, site):
        raise HTTPException(403, "sign in on the console's own page")
    return _signed_in(request, found, then if OWN_PATH.fullmatch(then) else "/")


@router.post("/sign-out", include_in_schema=False)
async def sign_out(caller: Anyone) -> Response:
    if caller.shown and not caller.visitor:
        async with promptly():
            await caller.site.tokens.sign_out(caller.shown.id, caller.shown.expires_at)
    response = RedirectResponse("/", 303)
    response.delete_cookie(caller.site.passes.cookie)
    return response


def _signed_in(request: Request, token: Token, then: str) -> Response:
    site: Site = request.app.state.site
    secure = request.url.scheme == "https" or (site.settings.url or "").startswith("https:")
    session = site.passes.seal("session", token, SESSION_SECONDS)
    response = RedirectResponse(then, 303)
    response.set_cookie(site.passes.cookie, session, SESSION_SECONDS, secure=secure, httponly=True, samesite="lax")
    return response
