"""GitLab's deliveries, from project, group and system hooks."""

import hmac
from collections.abc import Mapping

from msgspec import Struct, json

from planbus.webhooks.changes import Change, Commit, Number

PROOF = "X-Gitlab-Token"


class Toggle(Struct):
    previous: bool | None = None


class Changes(Struct):
    draft: Toggle | None = None


class Action(Struct):
    action: str | None = None
    oldrev: str | None = None


class Head(Struct):
    """Events that are ignored may lack all the rest."""

    object_kind: str | None = None
    event_name: str | None = None
    object_attributes: Action | None = None


class LastCommit(Struct):
    id: Commit


class MergeRequest(Action, kw_only=True):
    iid: Number
    target_project_id: Number
    state: str
    last_commit: LastCommit | None = None
    draft: bool | None = None
    work_in_progress: bool | None = None


class Event(Struct):
    object_attributes: MergeRequest
    changes: Changes | None = None


def is_genuine(headers: Mapping[str, str], body: bytes, secret: bytes) -> bool:
    return hmac.compare_digest(headers.get(PROOF.lower(), "").encode(errors="replace"), secret)


def read(headers: Mapping[str, str], body: bytes) -> Change | str:
    """The change to work on, or why there is none."""
    head = json.decode(body, type=Head)
    if (kind := head.object_kind or head.event_name or "unnamed") != "merge_request":
        return f"a {kind} event is no merge request event"
    # An event with no action may bring new code. If it does not, its task is a repeat.
    if (action := (head.object_attributes or Action()).action) not in (None, "open", "reopen", "update"):
        return f"the action {action} brings no new code"
    event = json.decode(body, type=Event)
    merge, changes = event.object_attributes, event.changes or Changes()
    if action == "update" and not merge.oldrev and not (changes.draft and changes.draft.previous):
        return "the update brings no new code"
    if merge.state not in ("opened", "reopened"):
        return f"the merge request is {merge.state}"
    if merge.last_commit is None:
        return "the merge request has no commit"
    draft = bool(merge.draft or merge.work_in_progress)
    return Change(str(merge.target_project_id), merge.iid, merge.last_commit.id, draft)
