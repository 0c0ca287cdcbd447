import asyncio
import random
from functools import partial

import pytest

from planbus.core.pack import Search
from planbus.errors import PlanbusError
from planbus.knowledge import indexing, shelf, shipped
from planbus.testing import Embedder, HttpError
from tests.knowledge.support import embedded, file, found, opened, records, vector

EMBED = {"embedder": {"model": "embed"}}
GUIDE = "# Guide\n## Refunds\nFive days.\n## Parcels\n{} days."


def stored(folder):
    return {path.name: path.read_bytes() for path in (folder / "data").rglob("*") if path.is_file()}


async def test_adding_a_changed_file_embeds_only_what_changed(tmp_path, server):
    async with opened(tmp_path, server, **EMBED) as base:
        await base.add([file(tmp_path, "a.md", GUIDE.format("Two"))])
        before, _, files = await base.chunks("a.md"), embedded(server), stored(tmp_path)
        assert (await base.add([file(tmp_path, "a.md", GUIDE.format("Two"))])).unchanged == 1
        assert (embedded(server), stored(tmp_path)) == ([], files)

        report = await base.add([file(tmp_path, "a.md", GUIDE.format("Nine"))])
        assert (report.changed, report.embedded, embedded(server)) == (1, 1, ["Guide > Parcels\nNine days."])
        after = await base.chunks("a.md")
        assert (before[0].id == after[0].id, before[1].id == after[1].id) == (True, False)
        assert await found(base, "two", strategy="keyword") == []
        assert await found(base, "reimbursement") == ["a.md"]


async def test_a_record_that_left_its_file_is_removed_and_erased(tmp_path):
    async with opened(tmp_path) as base:
        await base.add([*records(tmp_path, {"a": "kept", "b": "secret"}), *records(tmp_path, {"c": "x"}, "c.jsonl")])
        report = await base.add(records(tmp_path, {"a": "kept", "d": "new"}))
        assert (report.added, report.unchanged, report.removed) == (1, 1, 1)
        assert {document.id for document in await base.documents()} == {"a", "c", "d"}
    assert not any(b"secret" in content for content in stored(tmp_path).values())


async def test_a_bad_file_keeps_its_old_documents_and_costs_no_other_file(tmp_path):
    async with opened(tmp_path) as base:
        await base.add(records(tmp_path, {"a": "refund", "b": "parcel"}))
        broken = file(tmp_path, "documents.jsonl", '{"id": "a", "text": "refund"}\n{"id": "b", "te')
        (problem,) = (await base.add([broken, file(tmp_path, "c.md", "invoice")])).problems
        assert "documents.jsonl:2" in problem
        assert await found(base, "parcel") + await found(base, "invoice") == ["b", "c.md"]


async def test_an_add_that_was_cut_short_goes_on_from_its_last_segment(tmp_path, server, monkeypatch):
    monkeypatch.setattr(shelf, "SEGMENT_CHUNKS", 2)
    sources = records(tmp_path, {name: f"text {name}" for name in "abcd"})
    server.script["embed"] = [Embedder(vector), HttpError(400, "quota"), Embedder(vector)]
    async with opened(tmp_path, server, **EMBED) as base:
        with pytest.raises(PlanbusError, match="quota"):
            await base.add(sources)
        embedded(server)
        await base.add(sources)
    assert embedded(server) == ["text c", "text d"]


async def test_another_embedder_is_refused_until_a_reindex(tmp_path, server):
    server.script["other"] = Embedder(lambda text: vector(text)[::-1])
    async with opened(tmp_path, server, **EMBED) as base:
        await base.add(records(tmp_path, {"a": "refund", "off": "refund too"}))
        await base.set_enabled(["off"], False)
    async with opened(tmp_path, server, embedder={"model": "other"}) as base:
        for attempt in (partial(found, base, "refund"), partial(base.add, [file(tmp_path, "b.md", "parcel")])):
            with pytest.raises(PlanbusError, match=r"indexed with embed, and the pack now names other.*kb reindex"):
                await attempt()
        assert await found(base, "refund", strategy="keyword") == ["a"]
        await base.reindex()
        assert (await found(base, "reimbursement"), await base.needs_reindex()) == (["a"], "")
        await base.set_enabled(["off"], True)
        assert await found(base, "reimbursement") == ["a", "off"]


async def test_a_server_that_gives_vectors_of_another_length_needs_a_reindex(tmp_path, server):
    async with opened(tmp_path, server, **EMBED) as base:
        await base.add(records(tmp_path, {"a": "refund"}))
        server.script["embed"] = Embedder(partial(vector, width=64))
        for attempt in (partial(found, base, "refund"), partial(base.add, [file(tmp_path, "b.md", "parcel")])):
            with pytest.raises(PlanbusError, match=r"have 256 numbers, and the embedder now gives 64.*kb reindex"):
                await attempt()
        await base.reindex()
        assert await found(base, "reimbursement") == ["a"]


async def test_a_reindex_that_fails_leaves_the_base_as_it_was(tmp_path, server, monkeypatch):
    monkeypatch.setattr(shelf, "SEGMENT_CHUNKS", 1)
    server.script["embed"] = [Embedder(vector), HttpError(400, "quota")]
    async with opened(tmp_path, server) as old, opened(tmp_path, server, **EMBED) as new:
        await old.add(records(tmp_path, {"a": "refund", "b": "parcel"}))
        before = stored(tmp_path)
        with pytest.raises(PlanbusError, match="quota"):
            await new.reindex()
    assert stored(tmp_path) == before


async def test_a_document_that_is_added_during_a_reindex_is_reindexed_too(tmp_path, server, monkeypatch):
    prepare = indexing.Indexer.prepare
    async with opened(tmp_path, server) as old, opened(tmp_path, server, **EMBED) as new:

        async def overtaken(*arguments):
            monkeypatch.undo()
            await old.add([file(tmp_path, "late.md", "parcel")])
            return await prepare(*arguments)

        await old.add(records(tmp_path, {"a": "refund"}))
        monkeypatch.setattr(indexing.Indexer, "prepare", lambda *a: overtaken(*a) if a[1] else prepare(*a))
        await new.reindex()
        assert await found(new, "package") + await found(new, "reimbursement") == ["late.md", "a"]


async def test_shipped_documents_need_no_add_and_are_embedded_once(tmp_path, server, monkeypatch):
    monkeypatch.setattr(shipped, "POLL_SECONDS", 0)
    file(tmp_path, "pack/help/a.md", GUIDE.format("Two"))
    async with opened(tmp_path, server, documents=["help"], **EMBED) as base:
        assert await found(base, "reimbursement") == ["a.md"]
    embedded(server)
    async with opened(tmp_path, server, documents=["help"], **EMBED) as base:
        assert (await found(base, "reimbursement"), embedded(server)) == (["a.md"], ["reimbursement"])
        with pytest.raises(PlanbusError, match="ships with the pack"):
            await base.remove(["a.md"])
        file(tmp_path, "pack/help/b.md", "invoice")
        await base.set_enabled(["a.md"], False)
        assert await found(base, "invoice refund") == ["b.md"]
        await base.add([file(tmp_path, "b.md", "receipt")])
        assert [hit.text for hit in await base.search("invoice receipt", Search(base="help"))] == ["receipt"]


async def test_writers_at_once_lose_nothing_and_segments_stay_few(tmp_path):
    async def write(writer):
        async with opened(tmp_path) as base:
            for n in range(12):
                await base.add([file(tmp_path, f"{writer}{n}.md", "refund")])
                assert f"{writer}{n}.md" in await found(base, "refund", top_k=100)

    await asyncio.gather(*map(write, "abc"))
    async with opened(tmp_path) as base:
        assert len(await found(base, "refund", top_k=100)) == 36
    assert sum(name.startswith("segment") for name in stored(tmp_path)) <= shelf.MOST_SMALL + 3


async def test_a_reader_follows_any_run_of_changes(tmp_path, server, monkeypatch):
    monkeypatch.setattr(shelf, "SEGMENT_CHUNKS", 3)
    dice, held, off = random.Random(7), {}, set()
    async with opened(tmp_path, server, **EMBED) as writer, opened(tmp_path, server, **EMBED) as reader:
        for _ in range(40):
            action, name = dice.choice("aadrx") if held else "a", dice.choice(sorted(held) or [""])
            if action == "a":
                held = {f"d{n}": f"refund {dice.randrange(3)}" for n in dice.sample(range(8), dice.randint(1, 8))}
                await writer.add(records(tmp_path, held))
            elif action == "d":
                await writer.set_enabled([name], name in off)
                off ^= {name}
            elif action == "r":
                await writer.remove([name])
                del held[name]
            else:
                await writer.reindex()
            off &= held.keys()
            hits = await reader.search("reimbursement", Search(base="help", top_k=20))
            assert {hit.document: hit.text for hit in hits} == {key: held[key] for key in held.keys() - off}


async def test_a_lost_segment_is_named_and_the_base_can_be_filled_again(tmp_path):
    async with opened(tmp_path) as base:
        await base.add(sources := records(tmp_path, {"a": "refund", "b": "parcel"}))
        next((tmp_path / "data").rglob("segment-*")).unlink()
        with pytest.raises(PlanbusError, match=r"segment-\w+ is missing"):
            await found(base, "refund")
        await base.remove(["documents.jsonl"])
        await base.add(sources)
        assert await found(base, "refund") == ["a"]
