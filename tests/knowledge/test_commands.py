import pytest

from planbus.errors import PlanbusError
from planbus.pack.loading import load_pack
from planbus.testing import HttpError, Reranker
from tests.knowledge.support import file, kb, kb_json, pack_with, records
from tests.support.commands import write_lines

DOCUMENTS = {
    "refunds": {"title": "Refunds", "text": "A refund takes five days.\n\n" * 8},
    "parcels": {"title": "Parcels", "text": "A parcel takes two days."},
}


@pytest.fixture
def base(tmp_path, server):
    server.script["rank"] = Reranker(lambda query, text: 0.9 if "efund" in text else 0.2)
    pack = pack_with(tmp_path, server, embedder={"model": "embed"}, reranker={"model": "rank"}, chunk_tokens=20)
    place = (pack, "help", "--data", tmp_path / "data")
    assert kb_json("add", *place, records(tmp_path, DOCUMENTS)[0].path)[0]["added"] == 2
    return place


def test_search_prints_each_querys_documents_once(tmp_path, base):
    queries = write_lines(tmp_path / "q.jsonl", [{"id": "q1", "text": "days"}, {"id": 2, "text": ""}])
    assert kb_json("search", *base, "--queries", queries, "--top", 3) == [
        {"id": "q1", "hits": [{"id": "refunds", "score": 0.9}, {"id": "parcels", "score": 0.2}]},
        {"id": 2, "hits": []},
    ]
    (chunks,) = kb_json("search", *base, "days", "--top", 3, "--chunks")
    assert [hit["heading"] for hit in chunks["hits"]] == ["Refunds"] * 3
    assert "A parcel takes two days." in kb("search", *base, "package", "--no-rerank").stdout


def test_documents_are_listed_shown_and_named_by_id_or_file(base):
    assert kb_json("disable", *base, "parcels") == [{"disabled": 1}]
    assert [(d["id"], d["enabled"]) for d in kb_json("list", *base)] == [("refunds", True), ("parcels", False)]
    assert [chunk["text"] for chunk in kb_json("show", *base, "parcels")] == ["A parcel takes two days."]
    assert kb_json("reindex", *base)[0]["changed"] == 2
    assert kb_json("remove", *base, "documents.jsonl") == [{"removed": 2}]
    assert "is empty" in kb("search", *base, "days").stderr


def test_eval_compares_strategies_the_reranker_and_floors(tmp_path, base):
    lines = [{"id": 1, "text": "package", "gold": ["parcels"]}, {"id": 2, "text": "weather", "gold": {}}]
    trials = kb_json("eval", *base, write_lines(tmp_path / "q.jsonl", lines), "--min-score", 0.1, "--min-score", 0.95)
    by_setting = {
        (t["strategy"], t["reranked"], t["min_score"]): (t["recall"], t["mrr"], t["declined"]) for t in trials
    }
    assert len(by_setting) == 12
    assert by_setting["keyword", False, 0.1] == (0, 0, 1)
    assert by_setting["hybrid", False, 0.1] == (1, 1, 1)
    assert by_setting["hybrid", True, 0.1] == (1, 0.5, 0)
    assert by_setting["hybrid", True, 0.95] == (0, 0, 1)


def test_a_refused_file_fails_the_command_and_the_others_are_added(tmp_path, base):
    done = kb("add", *base, tmp_path / "absent.md", file(tmp_path, "a.md", "invoice").path, status=1)
    assert "absent.md: No such file" in done.stderr
    assert "1 added" in done.stdout


def test_mistakes_are_named(tmp_path, base, server):
    unlabelled = write_lines(tmp_path / "q.jsonl", [{"id": 1, "text": "days"}])
    server.script["embed"] = HttpError(400, "no such model")
    for arguments, cause in [
        (("list", base[0], "hlep"), "no knowledge base 'hlep'; it has help"),
        (("search", *base), "either a QUERY or --queries"),
        (("search", *base, "days"), "model embed refused the request.*no such model"),
        (("remove", *base, "refund"), "no document 'refund'"),
        (("eval", *base, unlabelled), "q.jsonl:1: it needs a `gold`"),
    ]:
        with pytest.raises(PlanbusError, match=cause):
            kb(*arguments)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"documents": ["../*.md"]}, "not a path inside the pack's folder"),
        ({"documents": ["help/"]}, "nothing in the pack's folder matches"),
        ({"embedder": {}}, "give either `model`"),
        ({"reranker": {"model": "absent"}}, "absent"),
    ],
)
def test_a_packs_mistakes_are_found_when_it_is_loaded(tmp_path, setting, cause):
    with pytest.raises(PlanbusError, match=cause):
        load_pack(pack_with(tmp_path, **setting))
