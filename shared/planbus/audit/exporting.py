"""Gathers history from a source, and writes it as an export."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import IO, Literal

from msgspec import Raw, Struct

from planbus.audit.lines import Header, Revision, Selection, Trailer, as_line, place_of, read_entry, seal_of
from planbus.clock import now_ms
from planbus.core.codec import FORMAT, Unreadable, encode
from planbus.core.facts import Accepted, decode_fact
from planbus.core.history import hash_of
from planbus.errors import PlanbusError
from planbus.signing import Signer

SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA temp_store = FILE;
CREATE TABLE records (part, offset, seq, hash, uid, record, UNIQUE (part, offset, seq, hash));
CREATE TABLE starts (uid PRIMARY KEY, at, revisions) WITHOUT ROWID;
CREATE TABLE served (uid PRIMARY KEY) WITHOUT ROWID;
"""


class Exported(Struct):
    records: int
    tasks: int
    skipped: int
    digest: str
    sealed: bool


class Export:
    """Records wait in a temporary file. It sorts them and drops repeats, however many there are and far apart."""

    def __init__(self, space: str, source: Literal["topic", "sql"], selection: Selection) -> None:
        self._header = Header(FORMAT, space, source, now_ms(), selection, 0)
        self._db = sqlite3.connect("")
        self._db.executescript(SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add(self, records: Iterable[bytes]) -> None:
        """Only an identical record is a repeat. Another in the same place is kept, for `verify` to report."""
        self._db.executemany("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?)", self._rows(records))

    def _rows(self, records: Iterable[bytes]) -> Iterator[tuple[object, ...]]:
        wanted, run = self._header.selection, self._db.execute
        names = (wanted.agent, f"agent.{wanted.agent}")
        for record in records:
            try:
                entry = read_entry(record)
                record.decode()
            except Unreadable:
                self._header.skipped += 1
                continue
            if wanted.task_id not in (None, entry.task_id):
                continue
            if entry.seq == 0:
                run("INSERT OR IGNORE INTO starts VALUES (?, ?, ?)", (entry.uid, entry.at, _revisions_in(entry.fact)))
            if wanted.agent and any(command.to in names for command in entry.commands):
                run("INSERT OR IGNORE INTO served VALUES (?)", (entry.uid,))
            yield *place_of(entry), hash_of(record), entry.uid, record

    def _chosen(self) -> str:
        wanted, tests = self._header.selection, ["1"]
        if wanted.agent:
            tests.append("uid IN served")
        if wanted.since is not None:
            tests.append(f"uid IN (SELECT uid FROM starts WHERE at >= {wanted.since:d})")
        if wanted.until is not None:
            tests.append(f"uid IN (SELECT uid FROM starts WHERE at < {wanted.until:d})")
        return " AND ".join(tests)

    def write(self, file: IO[bytes], revisions: Mapping[str, bytes], signer: Signer | None) -> Exported:
        run, chosen, digest = self._db.execute, self._chosen(), sha256()
        (tasks,) = run(f"SELECT count(*) FROM starts WHERE {chosen}").fetchone()
        if (task_id := self._header.selection.task_id) is not None and not run("SELECT 1 FROM records").fetchone():
            raise PlanbusError(f"there is no task {task_id!r}; `planbus tasks` lists them")
        lists = run(f"SELECT DISTINCT revisions FROM starts WHERE {chosen}")
        needed = {name for (names,) in lists for name in names.split()}

        def put(text: bytes) -> None:
            digest.update(text + b"\n")
            file.write(as_line(text) + b"\n")

        put(encode(self._header))
        for name in sorted(needed & revisions.keys()):
            put(encode(Revision(name, Raw(revisions[name]))))
        count = 0
        for (record,) in run(f"SELECT record FROM records WHERE {chosen} ORDER BY part, offset, seq, hash"):
            put(record)
            count += 1
        trailer = encode(Trailer(digest.hexdigest()))
        file.write((signer.sign(trailer, seal_of(digest.hexdigest())) if signer else trailer) + b"\n")
        return Exported(count, tasks, self._header.skipped, digest.hexdigest(), signer is not None)


def _revisions_in(body: Raw) -> str:
    try:
        fact = decode_fact(body)
    except Unreadable:
        return ""  # the record goes out all the same: judging it is for `verify`
    return " ".join(fact.revisions) if isinstance(fact, Accepted) else ""
