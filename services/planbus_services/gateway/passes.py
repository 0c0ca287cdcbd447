"""Credentials that stand for a token for a while: sign-in links, cookies and visitors' tokens.

They are sealed with the space's key and stored nowhere, so every replica reads them. Each dies with its token.
"""

import secrets
from base64 import urlsafe_b64encode
from typing import Any, Literal

import msgspec
from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from msgspec import Struct

from planbus.clock import now_ms
from planbus.core.codec import FORMAT, encode
from planbus.settings import Settings
from planbus.tokens import Token, derive

Kind = Literal["link", "session", "visitor"]
VISITOR_PREFIX = "pbv_"
LINK_SECONDS = 3600


class Visitor(Struct, frozen=True):
    pack: str
    user: str
    context: dict[str, Any]
    """What each of their tasks is given, whatever they type."""


class Pass(Struct, array_like=True):
    v: int
    kind: Kind
    id: str
    token_hash: str
    expires_at: int
    visitor: Visitor | None


class Passes:
    def __init__(self, settings: Settings) -> None:
        keys = [derive(key, settings.space, "passes") for key in settings.keys()]  # noqa: SIM118
        self._fernet = MultiFernet([Fernet(urlsafe_b64encode(key)) for key in keys])
        # Browsers send a host's cookies to all its ports, and two systems on one machine must not sign each other out.
        self.cookie = f"planbus_{derive(settings.keys()[-1], settings.space, 'cookie').hex()[:8]}"

    def seal(self, kind: Kind, token: Token, seconds: float, visitor: Visitor | None = None) -> str:
        made = Pass(FORMAT, kind, secrets.token_hex(8), token.hash, now_ms() + round(seconds * 1000), visitor)
        return self._fernet.encrypt(encode(made)).decode().rstrip("=")

    def open(self, kind: Kind, sealed: str) -> Pass | None:
        try:
            found = msgspec.json.decode(self._fernet.decrypt(sealed + "=" * (-len(sealed) % 4)), type=Pass)
        except (InvalidToken, ValueError):
            return None
        return found if found.kind == kind and found.expires_at > now_ms() else None

    def link(self, url: str, token: Token) -> str:
        return f"{url}/sign-in?code={self.seal('link', token, LINK_SECONDS)}"
