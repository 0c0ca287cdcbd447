"""A stand-in for the system behind a pack's tools: one SQLite file, which all of a machine's agent processes share."""

import asyncio
import inspect
import json
import os
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import closing
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, TypeVar

from planbus.errors import DependencyError

T = TypeVar("T")

VARIABLE = "PLANBUS_BACKENDS"
FORMAT = 1
KEY = inspect.Parameter("idempotency_key", inspect.Parameter.KEYWORD_ONLY, default=None)

data_folder: ContextVar[Path] = ContextVar("data_folder")
"""That of the space that is open."""


def backends_in(data: Path) -> Path:
    return Path(os.environ.get(VARIABLE) or data / "backends")


class Backend:
    """`script` is a file of SQL that makes the tables and their first rows. It runs on first use, and then `seed`."""

    def __init__(self, name: str, script: Path, seed: Callable[[sqlite3.Connection], None] | None = None) -> None:
        self.name, self._script, self._seed = name, script, seed

    def read(self, function: Callable[Concatenate[sqlite3.Connection, ...], T]) -> Callable[..., Awaitable[T]]:
        """Make a read tool of a function whose first parameter is the database. Rows come as dicts."""

        def run(db: sqlite3.Connection, **arguments: Any) -> T:
            db.executescript("PRAGMA query_only = ON; BEGIN")
            return function(db, **arguments)

        return self._tool(function, run)

    def write(self, function: Callable[Concatenate[sqlite3.Connection, ...], T]) -> Callable[..., Awaitable[T]]:
        """Make a write tool. It runs alone, whole or not at all, and a repeat of its key gets the first reply."""

        def run(db: sqlite3.Connection, idempotency_key: str | None = None, **arguments: Any) -> Any:
            db.execute("BEGIN IMMEDIATE")
            if made := db.execute("SELECT reply FROM planbus_writes WHERE key = ?", (idempotency_key,)).fetchone():
                return json.loads(made["reply"])
            reply = function(db, **arguments)
            if idempotency_key:
                db.execute("INSERT INTO planbus_writes VALUES (?, ?)", (idempotency_key, json.dumps(reply)))
            db.commit()
            return reply

        return self._tool(function, run, KEY)

    def _tool(
        self, function: Callable[..., Any], run: Callable[..., Any], *more: inspect.Parameter
    ) -> Callable[..., Any]:
        def call(folder: Path, arguments: dict[str, Any]) -> Any:
            try:
                with closing(self._connect(folder)) as db:
                    return run(db, **arguments)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise DependencyError(f"the back end {self.name} is busy") from None
                raise

        @wraps(function)
        async def tool(**arguments: Any) -> Any:
            return await asyncio.to_thread(call, backends_in(data_folder.get(Path(".planbus"))), arguments)

        _, *own = inspect.signature(function).parameters.values()
        tool.__signature__ = inspect.Signature(sorted([*own, *more], key=lambda p: p.kind))  # type: ignore[attr-defined]
        return tool

    def _connect(self, folder: Path) -> sqlite3.Connection:
        path = folder / f"{self.name}.sqlite"
        if not path.exists():
            self._create(path)
        return connect(path)

    def _create(self, path: Path) -> None:
        """Built aside and then moved, so that nobody sees half of it."""
        from filelock import FileLock

        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if path.exists():
                return
            draft = path.with_suffix(".draft")
            draft.unlink(missing_ok=True)
            with closing(connect(draft)) as db:
                db.executescript(f"PRAGMA synchronous = OFF; PRAGMA user_version = {FORMAT}")
                db.execute("CREATE TABLE planbus_writes (key TEXT PRIMARY KEY, reply TEXT NOT NULL)")
                db.executescript(self._script.read_text("utf-8-sig"))
                if self._seed:
                    self._seed(db)
                db.commit()
            draft.replace(path)


def connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, isolation_level=None, timeout=20)
    db.row_factory = lambda cursor, row: {
        column[0]: value for column, value in zip(cursor.description, row, strict=True)
    }
    db.execute("PRAGMA foreign_keys = ON")
    return db
