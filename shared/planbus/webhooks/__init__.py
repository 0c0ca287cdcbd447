"""Turns a delivery from GitHub or GitLab into a task, once it has proved who sent it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_to_bytes

import msgspec

from planbus.core.codec import encode, short_hash
from planbus.core.limits import MIB, clip
from planbus.core.pack import Pack
from planbus.errors import PlanbusError
from planbus.webhooks import github, gitlab

BODY_BYTES = 25 * MIB
"""The most that GitHub sends."""
SOURCES = {"github": github, "gitlab": gitlab}


class Refused(PlanbusError):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True)
class Answer:
    task: dict[str, Any] | None = None
    ignored: str = ""


def receive(pack: Pack, name: str, headers: Mapping[str, str], body: bytes) -> Answer:
    """Every delivery about one commit of one change gives the same task, which intake runs once."""
    hook = pack.webhooks.get(name)
    if hook is None:
        raise Refused(404, f"the pack {pack.name} has no such webhook; declare it under `webhooks`")
    if len(body) > BODY_BYTES:
        raise Refused(413, f"a delivery may have {BODY_BYTES} bytes")
    secret = os.environ.get(hook.secret_env, "").strip()
    if not secret:
        raise Refused(503, f"this webhook has no secret: set {hook.secret_env} in the gateway's environment")
    source, headers = SOURCES[hook.source], {key.lower(): value for key, value in headers.items()}
    if not source.is_genuine(headers, body, secret.encode()):
        raise Refused(401, f"{source.PROOF} is missing or wrong: give the webhook the secret in {hook.secret_env}")
    if body.startswith(b"payload="):  # GitHub's default content type is a form
        body = unquote_to_bytes(body.removeprefix(b"payload=").replace(b"+", b" "))
    try:
        change = source.read(headers, body)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise Refused(400, f"this is not an event as {hook.source} sends them: {clip(str(error), 200)}") from None
    if isinstance(change, str):
        return Answer(ignored=clip(change, 200))
    if change.draft and not hook.drafts:
        return Answer(ignored="it is a draft")
    context = {"source": hook.source, "repository": change.repository, "number": change.number, "commit": change.commit}
    task_id = f"{hook.source}-{change.number}-{change.commit[:8]}-{short_hash(encode([pack.name, name, context]))[:12]}"
    return Answer({"task_id": task_id, "pack": pack.name, "task_type": hook.task_type, "context": context})
