"""The gateway's tokens. Their hashes live on a compacted topic, so losing Redis or the SQL store loses none."""

import hmac
import logging
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Collection
from hashlib import sha256
from typing import Any, Literal, Self, get_args

import msgspec
from msgspec import Struct, structs

from planbus.bus import Offsets, Record, header
from planbus.clock import now_ms
from planbus.core.codec import FORMAT, Unreadable, encode
from planbus.core.views import iso_time
from planbus.errors import PlanbusError
from planbus.proofs import PROOF
from planbus.space import Space

log = logging.getLogger("planbus")

Role = Literal["submitter", "approver", "auditor", "editor", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
PREFIX = "pb_"
NAME_CHARS = 100
OWNER = "owner"
SIGN_OUT = "signed-out:"


class UnknownTokenError(PlanbusError):
    pass


class Token(Struct):
    hash: str
    name: str
    """The actor, in history."""
    roles: list[str]
    created_at: int
    created_by: str
    expires_at: int | None = None
    revoked_at: int | None = None
    v: int = FORMAT

    @property
    def id(self) -> str:
        return self.hash[:12]

    @property
    def state(self) -> Literal["active", "expired", "revoked"]:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= now_ms() else "active"

    def shown(self) -> dict[str, Any]:
        times = {name: getattr(self, name) for name in ("created_at", "expires_at", "revoked_at")}
        head = {"id": self.id, "name": self.name, "roles": self.roles, "state": self.state}
        return head | {"created_by": self.created_by} | {name: at and iso_time(at) for name, at in times.items()}


class SignOut(Struct):
    session: str
    expires_at: int
    """Of its cookie, which nobody need remember after that."""
    v: int = FORMAT


def hash_of(secret: str) -> str:
    """A token has 256 random bits, so a slow hash would add nothing."""
    return sha256(secret.encode()).hexdigest()


def derive(key: str, space: str, purpose: str) -> bytes:
    """Spaces may share a key, and what one has made must mean nothing in another."""
    return hmac.digest(key.encode(), f"{purpose}:{space}".encode(), "sha256")


class Tokens:
    """Each record is signed with the space's key, so the right to write the topic is not the right to make a token."""

    def __init__(self, space: Space) -> None:
        self._bus, self._topic = space.bus, space.topics.tokens
        self._space, self._keys = space.settings.space, space.settings.keys()
        self._position: Offsets = {}
        self._on_old_keys: set[str] = set()
        self.known: dict[str, Token] = {}
        """By hash, the oldest first."""
        self.signed_out: set[str] = set()

    @classmethod
    async def open(cls, space: Space) -> Self:
        await space.proofs()
        tokens = cls(space)
        await tokens.catch_up()
        for name in list(tokens._on_old_keys):  # so that they outlive the key that is being retired
            await tokens._publish(tokens.known[name])
        return tokens

    def active(self, token_hash: str) -> Token | None:
        token = self.known.get(token_hash)
        return token if token and token.state == "active" else None

    async def create(self, name: str, roles: Collection[str], by: str, days: float | None = None) -> tuple[Token, str]:
        """The token and its secret, which is kept nowhere."""
        name = name.strip()
        if not 0 < len(name) <= NAME_CHARS or not name.isprintable() or name.startswith("user:"):
            raise PlanbusError(f"a token's name has 1 to {NAME_CHARS} printable characters, and no `user:` before them")
        if not roles or set(roles) - set(ROLES):
            raise PlanbusError(f"give the token one or more of these roles: {', '.join(ROLES)}")
        secret, now = PREFIX + secrets.token_urlsafe(32), now_ms()
        expires_at = now + round(days * 86_400_000) if days is not None else None
        token = Token(hash_of(secret), name, [role for role in ROLES if role in roles], now, by, expires_at)
        return await self._publish(token), secret

    async def owner(self) -> tuple[Token, str]:
        """The admin token of whoever holds the space's key. It is the same at each start, until it is revoked."""
        number = 0
        while True:
            made = derive(self._keys[0], self._space, f"owner {number}")
            secret = PREFIX + urlsafe_b64encode(made).decode().rstrip("=")
            token = self.known.get(hash_of(secret))
            if token is None:
                token = await self._publish(Token(hash_of(secret), OWNER, ["admin"], now_ms(), "planbus"))
            if not token.revoked_at:
                return token, secret
            number += 1

    async def revoke(self, id_or_name: str) -> Token:
        found = [t for t in self.known.values() if t.id == id_or_name or (t.name == id_or_name and not t.revoked_at)]
        if not found:
            raise UnknownTokenError(f"there is no token {id_or_name!r}; `planbus tokens list` names them")
        if len(found) > 1:
            raise PlanbusError(f"several tokens have that name; give one's ID: {', '.join(t.id for t in found)}")
        return await self._publish(structs.replace(found[0], revoked_at=found[0].revoked_at or now_ms()))

    async def sign_out(self, session: str, expires_at: int) -> None:
        """End one cookie, with every copy of it. Its token goes on."""
        self.signed_out.add(session)
        await self._send(SIGN_OUT + session, SignOut(session, expires_at))

    async def catch_up(self) -> None:
        async for records in self._bus.read(self._topic, self._position):
            self._take(records)

    async def look_again(self) -> None:
        """For a token that another process made a moment ago. It costs one request, unless there is news."""
        if any(end > self._position.get(lane, 0) for lane, end in (await self._bus.ends(self._topic)).items()):
            await self.catch_up()

    async def follow(self) -> None:
        async for records in self._bus.read(self._topic, self._position, follow=True):
            self._take(records)

    async def _publish(self, token: Token) -> Token:
        # A revocation has a key of its own, so that no later copy of the token can compact it away.
        await self._send(f"{'revoked' if token.revoked_at else 'token'}:{token.hash}", token)
        return self._keep(token)

    async def _send(self, key: str, value: Token | SignOut) -> None:
        body = encode(value)
        self._bus.send(self._topic, 0, key.encode(), body, [(PROOF, self._sign(self._keys[0], body))])
        await self._bus.acknowledged()

    def _sign(self, key: str, body: bytes) -> bytes:
        return hmac.digest(derive(key, self._space, "tokens"), body, "sha256")

    def _keep(self, token: Token) -> Token:
        earlier = self.known.get(token.hash)
        self.known[token.hash] = earlier if earlier and earlier.revoked_at else token
        return self.known[token.hash]

    def _take(self, records: list[Record]) -> None:
        for record in records:
            self._position[record.partition] = max(record.offset + 1, self._position.get(record.partition, 0))
            body, proof = record.value or b"", header(record, PROOF) or b""
            signed = [hmac.compare_digest(self._sign(key, body), proof) for key in self._keys]
            if not any(signed):
                continue
            try:
                if (record.key or b"").startswith(SIGN_OUT.encode()):
                    if (ended := msgspec.json.decode(body, type=SignOut)).expires_at > now_ms():
                        self.signed_out.add(ended.session)
                else:
                    token = self._keep(msgspec.json.decode(body, type=Token))
                    (self._on_old_keys.discard if signed[0] else self._on_old_keys.add)(token.hash)
            except Unreadable as error:
                log.error("cannot read %s at offset %d: %s", self._topic, record.offset, error)
