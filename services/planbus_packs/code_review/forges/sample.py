"""The sample back end: made-up changes in `changes/`, and the comments that they have been given."""

import sqlite3
from pathlib import Path
from typing import Any, Self

from planbus import Backend, PlanbusError

from ..diffs import File, read_diff
from . import Head

FOLDER = Path(__file__).parent.parent


def _load_diffs(db: sqlite3.Connection) -> None:
    for file in (FOLDER / "changes").glob("*.diff"):
        db.execute("UPDATE changes SET diff = ? WHERE number = ?", (file.read_text("utf-8"), file.stem))


FORGE = Backend("code_review", FOLDER / "backend.sql", _load_diffs)


@FORGE.read
def _read(db: sqlite3.Connection, repository: str, number: int) -> dict[str, Any]:
    where = "WHERE repository = ? AND number = ?"
    change: dict[str, Any] | None = db.execute(f"SELECT * FROM changes {where}", (repository, number)).fetchone()
    if change is None:
        raise PlanbusError(f"the sample back end has no change {number} in {repository}")
    bodies = db.execute(f"SELECT body FROM comments {where}", (repository, number))
    return change | {"comments": [row["body"] for row in bodies]}


@FORGE.write
def _add(db: sqlite3.Connection, rows: list[dict[str, Any]]) -> None:
    db.executemany("INSERT INTO comments VALUES (:repository, :number, :path, :side, :line, :body)", rows)


class Change:
    lag_seconds = 0.0

    def __init__(self, repository: str, number: int) -> None:
        self._which = {"repository": repository, "number": number}

    async def __aenter__(self) -> Self:
        self._change = await _read(**self._which)
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

    async def head(self) -> Head:
        return Head(self._change["head"], len(read_diff(self._change["diff"])))

    async def files(self, page: int) -> tuple[list[File], bool]:
        return read_diff(self._change["diff"]), False

    async def own_comments(self) -> list[str]:
        return list(self._change["comments"])

    async def publish(self, commit: str, summary: str, comments: list[dict[str, Any]]) -> None:
        whole = {"path": None, "side": None, "line": None, "body": summary}
        await _add(rows=[self._which | comment for comment in (*comments, whole)])
