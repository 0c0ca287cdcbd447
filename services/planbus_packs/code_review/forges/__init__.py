"""The places where a change can live. Each is a module here, named as a task's `source`, with a class `Change`."""

from contextlib import AbstractAsyncContextManager
from typing import Any, NamedTuple, Protocol

from ..diffs import File


class Head(NamedTuple):
    commit: str
    files: int


class Change(AbstractAsyncContextManager["Change"], Protocol):
    """One pull or merge request. It is made from its repository and number."""

    lag_seconds: float
    """How far the service's API may be behind its webhooks."""

    async def head(self) -> Head: ...

    async def files(self, page: int) -> tuple[list[File], bool]:
        """One page of its files, and whether there is another."""

    async def own_comments(self) -> list[str]:
        """Only the reviewer's own, or an author could paste a mark and go unreviewed."""

    async def publish(self, commit: str, summary: str, comments: list[dict[str, Any]]) -> None:
        """The summary goes last, or with the rest, since it marks the commit as done. Call `head` first."""
