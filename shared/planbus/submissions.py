"""A task as upstream systems send it: bare, or in a CloudEvent."""

from base64 import b64decode
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from planbus.bus import Record, header
from planbus.core import limits
from planbus.core.codec import Unreadable, decode, encode, fingerprint
from planbus.proofs import Proofs
from planbus.telemetry.context import TRACEPARENT, read_traceparent

SUBMITTED = "planbus.task.submitted"
RETRY = "planbus-retry"
"""A header that signs a retry, whose body then has a `seed` beside the task."""
REHEARSE = "planbus-rehearse"
"""A signed header that pins a task to a rehearsal revision, which is published but never current."""


class Submission(Struct, forbid_unknown_fields=True):
    task_id: str
    task_type: str | None = None
    goal: str | None = None
    context: dict[str, Any] | None = None
    pack: str | None = None

    @property
    def content_hash(self) -> str:
        """Tells a repeat from another task with the same ID."""
        return fingerprint([self.task_type or "", self.goal or "", self.context or {}, self.pack])


class RefusedTaskError(Exception):
    """`task_id` is set if the record has a usable one."""

    def __init__(self, reason: str, task_id: str | None = None, task_type: Any = None) -> None:
        super().__init__(limits.clip(reason, 2000))
        self.task_id = task_id
        self.task_type = limits.clip(task_type, 200) if isinstance(task_type, str) else ""


def rehearsal_header(proofs: Proofs, revision: str, body: bytes) -> tuple[str, bytes]:
    return REHEARSE, b"%b %b" % (revision.encode(), proofs.for_retry(b"%b %b" % (revision.encode(), body)))


def rehearsed_revision(proofs: Proofs, record: Record) -> str | None:
    value = header(record, REHEARSE)
    if value is None:
        return None
    revision, _, proof = value.partition(b" ")
    if not proofs.proves_retry(b"%b %b" % (revision, record.value or b""), proof):
        raise RefusedTaskError(f"its {REHEARSE} header does not prove its sender")
    return revision.decode()


def unwrap(record: Record) -> Any:
    """The JSON of the task in a record."""
    value = _json(record.value or b"")
    kind = header(record, "ce_type")
    if kind is not None:
        return _if_submitted(kind.decode(errors="replace"), value)
    return out_of_event(value)


def traceparent_of(record: Record) -> str:
    """The header names the last hop, so it wins over a CloudEvent's extension, which names the first."""
    if found := read_traceparent(header(record, TRACEPARENT)) or read_traceparent(header(record, "ce_traceparent")):
        return found
    if b'"traceparent"' in (body := record.value or b""):
        with suppress(RefusedTaskError):
            if isinstance(event := _json(body), dict) and "specversion" in event:
                return read_traceparent(event.get(TRACEPARENT))
    return ""


def out_of_event(value: Any) -> Any:
    if not isinstance(value, dict) or "specversion" not in value:
        return value
    data = value.get("data")
    if isinstance(encoded := value.get("data_base64"), str):
        try:
            data = _json(b64decode(encoded))
        except ValueError:
            raise RefusedTaskError("the event's data_base64 is not base64") from None
    return _if_submitted(value.get("type"), _json(data.encode()) if isinstance(data, str) else data)


def _json(body: bytes) -> Any:
    try:
        return decode(body.removeprefix(b"\xef\xbb\xbf"))
    except Unreadable as error:
        raise RefusedTaskError(f"not valid JSON: {error}") from None


def _if_submitted(kind: Any, data: Any) -> Any:
    if kind != SUBMITTED:
        raise RefusedTaskError(f"the CloudEvent's type is {kind!r}, and must be {SUBMITTED}")
    return data


def read_submission(value: Any) -> Submission:
    if not isinstance(value, dict):
        raise RefusedTaskError('a task is a JSON object, such as {"task_id": "1", "task_type": "...", "context": {}}')
    task_id = value.get("task_id")
    if type(task_id) is int:
        task_id = str(task_id)
    if not isinstance(task_id, str) or not 0 < len(task_id) <= limits.TASK_ID_CHARS:
        raise RefusedTaskError(f"task_id must be a text of 1 to {limits.TASK_ID_CHARS} characters")

    def refuse(reason: str) -> RefusedTaskError:
        return RefusedTaskError(reason, task_id, value.get("task_type"))

    try:
        encoded = encode(value)
        submission = msgspec.convert(value | {"task_id": task_id}, Submission)
    except RecursionError:
        raise refuse(f"the context nests deeper than {limits.NESTING} levels") from None
    except UnicodeError:
        raise RefusedTaskError("the task holds half of a surrogate pair, which is not text") from None
    except msgspec.ValidationError as error:
        raise refuse(f"{error}; a task has task_id, task_type, goal, context and pack") from None
    if len(encoded) > limits.TASK_BYTES:
        raise refuse(
            f"the context is too large: the task has {len(encoded)} bytes, and the limit is {limits.TASK_BYTES}"
        )
    if limits.too_deep(value, encoded):
        raise refuse(f"the context nests deeper than {limits.NESTING} levels")
    if not submission.task_type and not submission.goal:
        raise refuse("the task needs a task_type or a goal")
    return submission
