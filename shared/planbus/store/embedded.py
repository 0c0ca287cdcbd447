"""The key store on SQLite."""

import sqlite3
import time
from typing import Any

from planbus.sqlite import transaction
from planbus.store import Fields, Operation, Row, Store

FOREVER_MS = 2**53


class EmbeddedStore(Store):
    def __init__(self, space: str, db: sqlite3.Connection) -> None:
        super().__init__(space)
        self._db = db
        with transaction(db):
            db.execute("DELETE FROM fields WHERE key IN (SELECT key FROM rows WHERE expires <= ?)", (time.time(),))
            db.execute("DELETE FROM rows WHERE expires <= ?", (time.time(),))

    async def _execute(self, operations: list[Operation]) -> list[Any]:
        self._now = time.time()
        with transaction(self._db):
            return [getattr(self, f"_{kind}")(self.prefix + key, *rest) for kind, key, *rest in operations]

    def _read(self, key: str) -> Row:
        query = "SELECT name, value FROM rows JOIN fields USING (key) WHERE key = ? AND expires > ?"
        return dict(self._db.execute(query, (key, self._now)))

    def _write(self, key: str, changes: Fields, ttl_ms: int, when: Fields, replace: bool) -> Row | None:
        run = self._db.execute
        found = run("SELECT expires FROM rows WHERE key = ?", (key,)).fetchone()
        live = found is not None and found[0] > self._now
        for name, expected in when.items():
            field = live and run("SELECT value FROM fields WHERE key = ? AND name = ?", (key, name)).fetchone()
            if (field[0] if field else None) != expected:
                return self._read(key)
        if found and (replace or not live):
            run("DELETE FROM fields WHERE key = ?", (key,))
        for name, value in changes.items():
            if value is None:
                run("DELETE FROM fields WHERE key = ? AND name = ?", (key, name))
            else:
                run("REPLACE INTO fields VALUES (?, ?, ?)", (key, name, value))
        run("REPLACE INTO rows VALUES (?, ?)", (key, self._now + ttl_ms / 1000))
        return None

    def _count(self, key: str, name: str, ttl_ms: int, amount: str) -> None:
        self._write(key, {name: str(int(self._read(key).get(name, 0)) + int(amount))}, ttl_ms, {}, False)

    def _epoch(self, key: str, candidate: str) -> str:
        row = self._read(key)
        if not row:
            self._write(key, {"token": candidate}, FOREVER_MS, {}, False)
        return row.get("token", candidate)

    async def make_durable(self) -> None:
        self._db.execute("PRAGMA wal_checkpoint(FULL)")
