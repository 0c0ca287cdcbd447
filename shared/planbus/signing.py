"""Ed25519 signatures on history. A record's hash covers the chain before it, so one signature vouches for it all."""

from hashlib import sha256

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey


class Signer:
    """Its key pair derives from the space's key. Ed25519 has no randomness, so a second fold signs the same bytes."""

    def __init__(self, key: str) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(sha256(b"planbus history:" + key.encode()).digest())

    @property
    def public_key(self) -> str:
        return self._key.public_key().public_bytes_raw().hex()

    def sign(self, record: bytes, record_hash: str) -> bytes:
        return b'%b,"signature":"%b"}' % (record[:-1], self._key.sign(record_hash.encode()).hex().encode())


def is_signed_by(public_key: str, record_hash: str, signature: str) -> bool:
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
        key.verify(bytes.fromhex(signature), record_hash.encode())
    except (InvalidSignature, ValueError):
        return False
    return True
