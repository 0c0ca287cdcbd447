"""Every worker may write to the facts topic, so each fact proves who sent it, in a header."""

from hashlib import blake2b, sha256
from hmac import compare_digest

from planbus.core.facts import Fact, Reply

PROOF = "planbus-proof"


class Proofs:
    def __init__(self, keys: list[str]) -> None:
        self._keys = [blake2b(key=sha256(key.encode()).digest(), digest_size=16) for key in keys]

    def _mac(self, purpose: bytes, message: bytes, key: int = 0) -> bytes:
        mac = self._keys[key].copy()
        mac.update(purpose)
        mac.update(message)
        return mac.hexdigest().encode()

    def _matches(self, purpose: bytes, message: bytes, proof: bytes | None) -> bool:
        return bool(proof) and any(
            compare_digest(self._mac(purpose, message, key), proof or b"") for key in range(len(self._keys))
        )

    def for_command(self, run: str, turn: int) -> bytes:
        """Goes out with a command. Its worker holds no key, and can answer that command and no other."""
        return self._mac(b"command:", f"{run}.{turn}".encode())

    def for_fact(self, body: bytes) -> bytes:
        return self._mac(b"fact:", body)

    def for_retry(self, body: bytes) -> bytes:
        return self._mac(b"retry:", body)

    def for_letter(self, body: bytes) -> bytes:
        return self._mac(b"letter:", body)

    def proves_fact(self, fact: Fact, body: bytes, proof: bytes | None) -> bool:
        if isinstance(fact, Reply):
            return self._matches(b"command:", f"{fact.run}.{fact.turn}".encode(), proof)
        return self._matches(b"fact:", body, proof)

    def proves_retry(self, body: bytes, proof: bytes | None) -> bool:
        return self._matches(b"retry:", body, proof)

    def proves_letter(self, body: bytes, proof: bytes | None) -> bool:
        return self._matches(b"letter:", body, proof)

    @property
    def marks(self) -> list[str]:
        """Tells keys apart without giving them away."""
        return [self._mac(b"mark:", b"", key).decode() for key in range(len(self._keys))]
