"""The stand-in behind a pack's tools."""

import asyncio
import sqlite3

import pytest

from planbus import Backend, ToolError


@pytest.fixture
def backend(tmp_path, monkeypatch):
    monkeypatch.setenv("PLANBUS_BACKENDS", str(tmp_path / "backends"))
    (tmp_path / "shop.sql").write_text("CREATE TABLE stock (left INTEGER); INSERT INTO stock VALUES (5);", "utf-8-sig")
    return Backend("shop", tmp_path / "shop.sql")


def count(db):
    return db.execute("SELECT left FROM stock").fetchone()["left"]


def take(db, wanted):
    db.execute("UPDATE stock SET left = ?", (left := count(db) - wanted,))
    if left < 0:
        raise ToolError("sold out")
    return left


async def test_writes_take_turns_from_the_first_use_and_a_refusal_changes_nothing(backend):
    replies = await asyncio.gather(*(backend.write(take)(wanted=1) for _ in range(8)), return_exceptions=True)
    assert sorted(map(str, replies)) == [*"01234", *["sold out"] * 3]
    assert await backend.read(count)() == 0


async def test_a_repeated_key_gets_the_first_reply(backend):
    assert [await backend.write(take)(wanted=2, idempotency_key=key) for key in "aaba"] == [3, 3, 1, 3]
    assert await backend.read(count)() == 1


async def test_a_read_cannot_write(backend):
    with pytest.raises(sqlite3.OperationalError, match="readonly"):
        await backend.read(take)(wanted=1)
