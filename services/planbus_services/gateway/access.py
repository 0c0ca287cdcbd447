"""Who is calling, and what their roles allow. Every route takes its caller through one of the types here."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal
from urllib.parse import quote, unquote

from fastapi import Depends, HTTPException, Request
from starlette.convertors import Convertor, register_url_convertor

from planbus.clock import now_ms
from planbus.desk import Desk
from planbus.space import Space
from planbus.tokens import ROLES, Role, Token
from planbus.trail.reading import Trail
from planbus_services.gateway.passes import Pass, Visitor
from planbus_services.gateway.site import Site

__all__ = [
    "Admin", "Allow", "Anyone", "Approver", "Auditor", "Caller", "Chatter", "Editor", "Operator", "Reader", "Role",
    "Submitter", "allow",
]  # fmt: skip


class Text(Convertor[str]):
    """`{name:text}` in a path: any text, slashes included, which the gate has left escaped."""

    regex = "[^/]+"

    def convert(self, value: str) -> str:
        return unquote(value)

    def to_string(self, value: str) -> str:
        return quote(value, safe="")


register_url_convertor("text", Text())


@dataclass(frozen=True)
class Caller:
    site: Site
    token: Token
    shown: Pass | None = None
    """The cookie or the visitor's token that stands for it."""

    @property
    def visitor(self) -> Visitor | None:
        return self.shown.visitor if self.shown else None

    @property
    def name(self) -> str:
        return f"user:{self.visitor.user}" if self.visitor else self.token.name

    @property
    def roles(self) -> frozenset[str]:
        return frozenset(["visitor"] if self.visitor else self.token.roles)

    @property
    def id(self) -> str:
        """What limits are counted by."""
        return f"{self.token.id} {self.visitor.user}" if self.visitor else self.token.id

    @property
    def is_valid(self) -> bool:
        tokens, shown = self.site.tokens, self.shown
        if shown and (shown.expires_at <= now_ms() or shown.id in tokens.signed_out):
            return False
        return bool(tokens.active(self.token.hash))

    def can(self, *roles: str) -> bool:
        return not self.roles.isdisjoint({*roles, "admin"})

    @property
    def may_reveal(self) -> bool:
        return self.can("auditor")

    @property
    def space(self) -> Space:
        return self.site.space

    @property
    def trail(self) -> Trail:
        return self.site.trail

    @property
    def desk(self) -> Desk:
        return Desk(self.space, self.trail, self.name)


@dataclass(frozen=True)
class Allow:
    roles: tuple[str, ...]

    async def __call__(self, request: Request) -> Caller:
        caller: Caller = request.state.caller
        if not caller.can(*self.roles):
            needed = " or ".join(role for role in self.roles if role != "visitor")
            raise HTTPException(403, f"this needs the role {needed}; you have: {', '.join(sorted(caller.roles))}")
        return caller


def allow(*roles: Role | Literal["visitor"]) -> Any:
    return Depends(Allow(roles))


Anyone = Annotated[Caller, allow(*ROLES, "visitor")]
Reader = Annotated[Caller, allow(*ROLES)]
Submitter = Annotated[Caller, allow("submitter", "editor")]
Chatter = Annotated[Caller, allow("submitter", "editor", "visitor")]
Approver = Annotated[Caller, allow("approver")]
Auditor = Annotated[Caller, allow("auditor")]
Editor = Annotated[Caller, allow("editor")]
Operator = Annotated[Caller, allow("approver", "auditor", "editor")]
Admin = Annotated[Caller, allow("admin")]
