"""Reads what a back end answered: whether it succeeded, its data, and its error message."""

from typing import Any

from planbus.core.codec import Unreadable, decode, encode
from planbus.core.expressions import ExpressionError, condition
from planbus.core.limits import too_deep
from planbus.core.pack.tools import ReplyShape
from planbus.errors import DependencyError, ToolError


class UnusableReplyError(ToolError):
    """The back end answered, and its answer cannot be kept."""

    succeeded = False
    """Whether it had met its success condition by then."""


def too_large(shape: ReplyShape) -> UnusableReplyError:
    return UnusableReplyError(f"its reply is larger than {shape.max_bytes} bytes; ask for less")


def as_json(shape: ReplyShape, reply: Any) -> bytes:
    try:
        body = encode(reply)
    except (TypeError, ValueError, RecursionError) as error:
        raise UnusableReplyError(f"its reply is not JSON: {error}") from None
    if len(body) > shape.max_bytes:
        raise too_large(shape)
    return body


def data_in(shape: ReplyShape, body: bytes) -> Any:
    try:
        reply = decode(body)
    except Unreadable as error:
        raise UnusableReplyError(f"its reply is not JSON: {error}") from None
    if too_deep(reply, body):
        raise UnusableReplyError("its reply nests too deep")
    if shape.success and not _succeeded(shape.success, reply):
        raise ToolError(message_in(shape, reply) or f"it did not succeed: {body.decode()}")
    return _pick(shape.data, reply) if shape.data else reply


def message_in(shape: ReplyShape, reply: Any) -> str | None:
    try:
        message = _pick(shape.error, reply) if shape.error else None
    except UnusableReplyError:
        return None
    return message if message is None or isinstance(message, str) else encode(message).decode()


def _succeeded(text: str, reply: Any) -> bool:
    scope = {"reply": reply} | (reply if isinstance(reply, dict) else {})
    try:
        # Handing CEL a value costs as much as its size, and the data is most of a reply.
        return condition(text).holds({name: value for name, value in scope.items() if name in text})
    except ExpressionError as error:
        # Such as a proxy's page in place of the back end's answer. It does not say that nothing happened.
        raise DependencyError(f"its reply says neither success nor failure: {error}", sent=True) from None


def _pick(path: str, reply: Any) -> Any:
    import jmespath  # late, since most tools have no path

    try:
        return jmespath.search(path, reply)
    except (ValueError, TypeError) as error:
        unfit = UnusableReplyError(f"its reply does not fit the path {path}: {type(error).__name__}")
        unfit.succeeded = True
        raise unfit from None
