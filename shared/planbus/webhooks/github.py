"""GitHub's deliveries."""

import hmac
from collections.abc import Mapping

from msgspec import Struct, json

from planbus.webhooks.changes import Change, Commit, Number, Repository

PROOF = "X-Hub-Signature-256"
NEW_CODE = ("opened", "reopened", "synchronize", "ready_for_review")


class Head(Struct):
    sha: Commit


class PullRequest(Struct):
    number: Number
    state: str
    head: Head
    draft: bool | None = None


class Base(Struct):
    full_name: Repository


class Event(Struct):
    action: str
    pull_request: PullRequest
    repository: Base


def is_genuine(headers: Mapping[str, str], body: bytes, secret: bytes) -> bool:
    expected = b"sha256=" + hmac.new(secret, body, "sha256").hexdigest().encode()
    return hmac.compare_digest(headers.get(PROOF.lower(), "").encode(errors="replace"), expected)


def read(headers: Mapping[str, str], body: bytes) -> Change | str:
    """The change to work on, or why there is none."""
    if (kind := headers.get("x-github-event", "unnamed")) != "pull_request":
        return f"a {kind} event is no pull request event"
    event = json.decode(body, type=Event)
    pull = event.pull_request
    if event.action not in NEW_CODE:
        return f"the action {event.action} brings no new code"
    if pull.state != "open":
        return f"the pull request is {pull.state}"
    return Change(event.repository.full_name, pull.number, pull.head.sha, bool(pull.draft))
