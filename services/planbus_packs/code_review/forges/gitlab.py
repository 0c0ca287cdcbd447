"""A merge request on GitLab 15.7 or later."""

import re
from typing import Any
from urllib.parse import quote

from planbus import DependencyError, PlanbusError

from ..diffs import File, read_diff, read_hunks
from . import Head
from .rest import Api

PAGE = 30
"""Older versions answer 500 to a larger page of diffs."""


class Change(Api):
    def __init__(self, repository: str, number: int) -> None:
        if not re.fullmatch(r"\d+|[\w.+-]+(/[\w.+-]+)+", repository):
            raise PlanbusError("on GitLab, write the repository as the project's ID, or as GROUP/NAME")
        super().__init__("GitLab", "https://gitlab.com/api/v4")
        self._path = f"/projects/{quote(repository, safe='')}/merge_requests/{number}"
        self._refs: dict[str, str] = {}

    async def head(self) -> Head:
        merge = await self.get(self._path)
        self._refs = merge.get("diff_refs") or {}
        if self._refs.get("head_sha") != merge["sha"]:  # the webhook can come before the diff is made
            raise DependencyError("GitLab is still preparing the diff", retry_after=1)
        count = merge.get("changes_count") or "0"  # "1000+" where there are more than it will show
        return Head(merge["sha"], int(count.rstrip("+")) + count.endswith("+"))

    async def files(self, page: int) -> tuple[list[File], bool]:
        entries, more = await self.page(f"{self._path}/diffs", page, PAGE)
        whole = await self._raw_files() if any(map(_is_collapsed, entries)) else {}
        return [_file(entry, whole) for entry in entries], more

    async def _raw_files(self) -> dict[str, File]:
        """The list leaves out the diffs that GitLab's page would show collapsed. Older versions have no other way."""
        try:
            raw, _ = await self.request("GET", f"{self._path}/raw_diffs")
            return {file["path"]: file for file in read_diff(raw.decode(errors="replace"))}
        except PlanbusError:
            return {}

    async def own_comments(self) -> list[str]:
        own = (await self.get("/user"))["id"]
        return [note["body"] for note in await self.every(f"{self._path}/notes") if note["author"]["id"] == own]

    async def publish(self, commit: str, summary: str, comments: list[dict[str, Any]]) -> None:
        refs = {name: self._refs[name] for name in ("base_sha", "start_sha", "head_sha")}
        for comment in comments:
            # Both paths always, and only the line of the side that has it.
            position = refs | {"position_type": "text", "old_path": comment["old_path"], "new_path": comment["path"]}
            thread = {"body": comment["body"], "position": position | {f"{comment['side']}_line": comment["line"]}}
            await self.request("POST", f"{self._path}/discussions", json=thread)
        await self.request("POST", f"{self._path}/notes", json={"body": summary})


def _is_collapsed(entry: dict[str, Any]) -> bool:
    """Versions that do not say so give an empty diff, as they do for a plain rename."""
    if entry["diff"] or entry["deleted_file"] or entry.get("generated_file") or entry.get("too_large"):
        return False
    return bool(entry.get("collapsed", True))


def _file(entry: dict[str, Any], whole: dict[str, File]) -> File:
    path = entry["new_path"]
    if entry["deleted_file"]:
        return File(path=path)
    if entry.get("generated_file"):
        return File(path=path, skipped="generated")
    if entry.get("too_large"):
        return File(path=path, skipped="too large")
    if _is_collapsed(entry):
        return whole.get(path) or File(path=path, skipped="GitLab gave no diff")
    if entry["diff"].startswith("Binary files "):
        return File(path=path, skipped="binary")
    return read_hunks(path, entry["old_path"], entry["diff"])
