"""Making and ending tokens: those of staff and systems, and those of visitors."""

from typing import Annotated, Any

from fastapi import HTTPException
from pydantic import Field

from planbus.clock import now_ms
from planbus.core.codec import encode
from planbus.core.views import iso_time
from planbus.shapes import Json
from planbus.tokens import NAME_CHARS, Role
from planbus_services.gateway.access import Admin, Submitter
from planbus_services.gateway.chat import enter
from planbus_services.gateway.gate import EMBED
from planbus_services.gateway.passes import VISITOR_PREFIX, Visitor
from planbus_services.gateway.routing import Body, api, promptly

VISITOR_BYTES = 2000
"""The token travels in a script's address."""

router = api("access")


class NewToken(Body):
    name: str = Field(min_length=1, max_length=NAME_CHARS, description="History shows this name.")
    roles: list[Role] = Field(min_length=1)
    days: float | None = Field(None, gt=0, le=36_500)


class NewVisitor(Body):
    pack: str
    user: Annotated[str, Field(min_length=1, max_length=200, description="Your own system's name for them.")]
    context: Json = Field({}, description="Goes into each of their tasks. They can neither read nor change it.")
    minutes: float = Field(60, gt=0, le=30 * 24 * 60)


@router.get("/tokens")
async def list_tokens(caller: Admin) -> dict[str, list[Json]]:
    return {"items": [token.shown() for token in caller.site.tokens.known.values()]}


@router.post("/tokens", status_code=201)
async def create_token(caller: Admin, body: NewToken) -> dict[str, Any]:
    """The answer has the token, this once."""
    async with promptly():
        token, secret = await caller.site.tokens.create(body.name, body.roles, caller.name, body.days)
    return token.shown() | {"token": secret}


@router.delete("/tokens/{token_id:text}")
async def revoke_token(caller: Admin, token_id: str) -> dict[str, Any]:
    """End a token, with its cookies, streams and visitors' tokens."""
    async with promptly():
        return (await caller.site.tokens.revoke(token_id)).shown()


@router.post("/visitors", status_code=201)
async def create_visitor(caller: Submitter, body: NewVisitor) -> dict[str, str]:
    """A token for one user's browser. It reaches that user's conversations with one pack, and nothing else."""
    await enter(caller, body.pack)
    visitor, seconds = Visitor(body.pack, body.user, body.context), body.minutes * 60
    if len(encode(visitor)) > VISITOR_BYTES:
        raise HTTPException(413, f"a visitor's name and context have at most {VISITOR_BYTES} bytes")
    token = VISITOR_PREFIX + caller.site.passes.seal("visitor", caller.token, seconds, visitor)
    expires_at = iso_time(now_ms() + round(seconds * 1000))
    return {"token": token, "expires_at": expires_at, "script": f"{EMBED}{token}/chat/chat.js"}
