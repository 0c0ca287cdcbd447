"""The tools. Secrets are taken out here, so that no reply that is recorded holds one."""

import asyncio
from importlib import import_module
from typing import Any

from .comments import WHOLE, marked, marks_in
from .diffs import within
from .forges import Change


def _open(source: str, repository: str, number: int) -> Change:
    """Imported late, since the sample needs no HTTP client. The tools' schemas list the sources."""
    change: Change = import_module(f".forges.{source}", __package__).Change(repository, number)
    return change


async def get_head(source: str, repository: str, number: int, commit: str) -> dict[str, Any]:
    async with _open(source, repository, number) as change:
        if (head := await change.head()).commit != commit:
            # The API may still show the commit before, and then the newest one would never be reviewed.
            await asyncio.sleep(change.lag_seconds)
            head = await change.head()
        return head._asdict()


async def list_files(source: str, repository: str, number: int, page: int, room: int) -> dict[str, Any]:
    async with _open(source, repository, number) as change:
        files, more = await change.files(page)
    return {"files": within(files, room), "more": more}


async def post_review(
    source: str, repository: str, number: int, commit: str, summary: str, comments: list[dict[str, Any]]
) -> dict[str, Any]:
    """Neither service takes an idempotency key, so this reads what it has said before it says more."""
    async with _open(source, repository, number) as change:
        if (await change.head()).commit != commit:
            return {"posted": 0, "why": "a newer commit has arrived"}
        marks = marks_in(await change.own_comments())
        if (commit, WHOLE) in marks:
            return {"posted": 0, "why": "this commit has its review already"}
        said = {key for _, key in marks}
        new = [c | {"body": marked(c["body"], commit, c["key"])} for c in comments if c["key"] not in said]
        begun = sum(at == commit for at, _ in marks)  # by an attempt that was cut short
        if not new and not begun:
            return {"posted": 0, "why": "all of it was said on an earlier commit"}
        await change.publish(commit, marked(summary, commit, WHOLE), new)
        return {"posted": len(new) + begun}
