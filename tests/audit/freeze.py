"""Writes the frozen samples of the current format: `python -m tests.audit.freeze`.

Once a format is released its folder must never change. Raise `FORMAT`, and this writes a new one beside it.
"""

import asyncio
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from planbus.audit.topics import published_revisions
from planbus.core.codec import FORMAT, encode
from planbus.settings import Settings
from planbus.space import open_space
from tests.audit.exports import export, save
from tests.audit.scenario import play

FROZEN = Path(__file__).with_name("frozen")


async def take_samples(data, folder):
    async with open_space(Settings.load(data)) as space:
        # The embedded bus numbers all its topics together, and history names each fact by that number.
        rows = space.bus.db.execute("SELECT topic, offset, value FROM records ORDER BY offset").fetchall()
        topics = space.topics
        save(folder / "facts.txt", [b"%d %b" % (at, value) for topic, at, value in rows if topic == topics.facts])
        save(folder / "commands.jsonl", [value for topic, _, value in rows if topic.startswith(topics.work(""))])
        save(folder / "snapshot.json", [encode(await space.store.read("snapshot:0"))])
        (revision,) = (await published_revisions(space)).values()
        (folder / "revision.json").write_bytes(revision)


def freeze(folder):
    with tempfile.TemporaryDirectory() as scratch:
        data = asyncio.run(play(Path(scratch)))
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        asyncio.run(take_samples(data, folder))
        save(folder / "history.jsonl", export("--data", data))
        for name in ("bus.sqlite", "audit.sqlite"):
            with closing(sqlite3.connect(data / name)) as db:
                db.execute("VACUUM INTO ?", (str(folder / name),))


if __name__ == "__main__":
    freeze(FROZEN / f"v{FORMAT}")
