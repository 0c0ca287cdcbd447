"""A base in a test's own process, and an embedder whose sense of meaning a test can predict."""

import json
import re
import zlib
from contextlib import asynccontextmanager
from functools import partial

from planbus.core.pack import Search
from planbus.knowledge.files import Source
from planbus.knowledge.library import Library
from planbus.pack.loading import load_pack
from planbus.settings import Settings
from tests.support.inline import cli, cli_json
from tests.support.packs import models, write_pack

ALIKE = {"reimbursement": "refund", "refunds": "refund", "package": "parcel"}


def vector(text, width=256):
    numbers = [0.0] * width
    for word in re.findall(r"\w+", text.lower()):
        numbers[zlib.crc32(ALIKE.get(word, word).encode()) % width] += 1
    return numbers


def pack_with(folder, server=None, **base):
    entries = models(server, *server.script) if server else {}
    return write_pack(folder / "pack", {"models": entries, "knowledge": {"help": base}})


@asynccontextmanager
async def opened(folder, server=None, location=None, **settings):
    source = load_pack(pack_with(folder, server, **settings), with_code=False)
    async with Library(Settings(data=folder / "data", knowledge=location)) as library:
        yield library.base(source.pack, source.folder, "help")


def file(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Source(name, path)


def records(folder, documents, name="documents.jsonl"):
    """Each is a text, or its fields."""
    lines = ({"id": key} | ({"text": value} if isinstance(value, str) else value) for key, value in documents.items())
    return [file(folder, name, "\n".join(map(json.dumps, lines)))]


async def found(base, query, **use):
    return [hit.document for hit in await base.search(query, Search(base="help", **use))]


def embedded(server):
    """The texts that it was sent since the last call."""
    texts = [text for request in server.requests for text in request.body.get("input", ())]
    server.requests.clear()
    return texts


kb, kb_json = partial(cli, "kb"), partial(cli_json, "kb")
