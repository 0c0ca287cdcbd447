"""A pull request on GitHub, or on GitHub Enterprise Server."""

import re
from typing import Any

from planbus import PlanbusError

from ..diffs import File, read_hunks
from . import Head
from .rest import Api, RefusedError

PAGE = 30
LONG_LINES = 10_000
"""Once a reply has about twice this many lines of patches, its other files come with none, and with no sign of it."""


class Change(Api):
    def __init__(self, repository: str, number: int) -> None:
        if not re.fullmatch(r"[\w-]+/(?!\.\.?\Z)[\w.-]+", repository):
            raise PlanbusError("on GitHub, write the repository as OWNER/NAME")
        super().__init__("GitHub", "https://api.github.com")
        self._path = f"/repos/{repository}/pulls/{number}"

    async def head(self) -> Head:
        pull = await self.get(self._path)
        return Head(pull["head"]["sha"], pull["changed_files"])

    async def files(self, page: int) -> tuple[list[File], bool]:
        entries, more = await self.page(f"{self._path}/files", page, PAGE)
        if sum(max(entry["changes"], (entry.get("patch") or "").count("\n")) for entry in entries) > LONG_LINES:
            for index, entry in enumerate(entries):
                if not entry.get("patch") and entry["status"] != "removed":
                    alone, _ = await self.page(f"{self._path}/files", (page - 1) * PAGE + index + 1, 1)
                    entries[index] = alone[0] if alone else entry
        return [_file(entry) for entry in entries], more

    async def own_comments(self) -> list[str]:
        try:
            own = {"id": (await self.get("/user"))["id"]}
        except RefusedError:  # an app's token has no user, and writes as a bot
            own = {"type": "Bot"}
        written = await self.every(f"{self._path}/reviews") + await self.every(f"{self._path}/comments")
        return [item["body"] or "" for item in written if own.items() <= (item["user"] or {}).items()]

    async def publish(self, commit: str, summary: str, comments: list[dict[str, Any]]) -> None:
        """As one review: all of it appears or none, and the author is told once."""
        placed = [
            {"path": c["path"], "line": c["line"], "side": "RIGHT" if c["side"] == "new" else "LEFT", "body": c["body"]}
            for c in comments
        ]
        review = {"commit_id": commit, "event": "COMMENT", "body": summary, "comments": placed}
        await self.request("POST", f"{self._path}/reviews", json=review)


def _file(entry: dict[str, Any]) -> File:
    path = entry["filename"]
    if entry["status"] == "removed" or (entry["status"] == "renamed" and not entry["changes"]):
        return File(path=path)
    if not entry.get("patch"):
        return File(path=path, skipped="too large" if entry["changes"] else "binary, empty or too large")
    return read_hunks(path, entry.get("previous_filename") or path, entry["patch"])
