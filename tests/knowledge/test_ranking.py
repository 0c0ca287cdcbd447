import zlib

import numpy as np
import pytest

from planbus.core.pack import Search
from planbus.errors import PlanbusError
from planbus.knowledge import measures, neighbours, ranking
from planbus.testing import Reranker
from tests.knowledge.support import file, found, opened, records

EMBED = {"embedder": {"model": "embed"}}


async def test_keywords_find_chinese_and_inflected_english_with_no_model(tmp_path):
    async with opened(tmp_path) as base:
        await base.add(records(tmp_path, {"en": "Refunds are paid in days.", "zh": "电子发票在ＡＰＰ里申请。"}))
        assert await found(base, "how is it refunded?") == ["en"]
        assert await found(base, "怎么开发票") == await found(base, "app") == ["zh"]
        assert await found(base, "what is the weather") == await found(base, " ") == []
        with pytest.raises(PlanbusError, match="needs an embedder"):
            await found(base, "refund", strategy="vector")


async def test_small_words_and_stray_characters_alone_make_no_match(tmp_path):
    async with opened(tmp_path) as base:
        await base.add(records(tmp_path, {"en": "I no longer need it.", "zh": "小猫三天不能出门。"}))
        assert await found(base, "no updates, I need help") == await found(base, "不能看今天天气") == []
        assert await found(base, "no updates", min_score=0) == ["en"]
        assert await found(base, "猫") == ["zh"]


async def test_a_vector_finds_what_keywords_miss(tmp_path, server):
    async with opened(tmp_path, server, **EMBED) as base:
        await base.add(records(tmp_path, {"refund": "refund rules", "parcel": "parcel rules"}))
        assert await found(base, "reimbursement", strategy="keyword") == []
        assert await found(base, "reimbursement") == await found(base, "reimbursement", strategy="vector") == ["refund"]


async def test_the_summary_vector_fixes_a_miss(tmp_path, server, monkeypatch):
    steps = "Open your orders, choose the item, upload two photos and wait until our staff approve the request."
    documents = {"steps": {"title": "Refund", "text": steps}, "aside": "Gift cards earn points but no refund."}
    async with opened(tmp_path, server, **EMBED) as base:
        await base.add(records(tmp_path, documents))
        assert await found(base, "reimbursement", top_k=1) == ["steps"]
        monkeypatch.setattr(ranking, "SUMMARY_SHARE", 0)
        assert await found(base, "reimbursement", top_k=1) == ["aside"]


async def test_a_models_summary_is_searched_and_made_once(tmp_path, server):
    server.script["small"] = lambda request: "refund" if "money" in request.messages[1]["content"] else "other"
    text = "# A\nThe money returns in days.\n# B\nShips in {} days."
    async with opened(tmp_path, server, summarizer="small", **EMBED) as base:
        await base.add([file(tmp_path, "a.md", text.format(2))])
        await base.add([file(tmp_path, "a.md", text.format(3))])
        (hit,) = await base.search("reimbursement", Search(base="help"))
    assert hit.text == "The money returns in days."
    assert len(server.requests_to("small")) == 3


@pytest.mark.parametrize(
    ("setting", "documents", "query", "before", "after"),
    [
        (
            {"synonyms": {"autopilot": ["smart bidding"]}},
            {"right": "Autopilot sets prices.", "other": "Fees are monthly."},
            "Smart-Bidding",
            [],
            ["right"],
        ),
        (
            {"synonyms": {"全站推": ["自动投放"]}},
            {"right": "全站推按日扣费。", "other": "手动投放可以暂停。"},
            "自动投放",
            ["other"],
            ["right", "other"],
        ),
        (
            {"protected": ["Plan B"]},
            {"right": "Plan B is the cover that we sell for lost or broken goods.", "other": "Block B floor plan."},
            "plan b",
            ["other", "right"],
            ["right"],
        ),
        (
            {"protected": ["超级推荐"]},
            {"right": "超级推荐按点击扣费，每天结算一次，月底寄出账单。", "other": "推荐超级会员。"},
            "超级推荐",
            ["other", "right"],
            ["right"],
        ),
        (
            {"negative": {"smart plan": ["smart plan lite"]}},
            {"right": "The smart plan has a budget that finance sets every month.", "other": "Smart plan lite budget."},
            "smart plan budget",
            None,
            ["right"],
        ),
        (
            {"negative": {"智能计划": ["智能创意"]}},
            {"right": "智能计划由系统出价。", "other": "智能创意的预算，预算按天。"},
            "智能计划预算",
            None,
            ["right"],
        ),
    ],
    ids=["synonym", "synonym-zh", "protected", "protected-zh", "negative", "negative-zh"],
)
async def test_a_bases_own_terms_fix_a_miss_with_no_reindex(tmp_path, setting, documents, query, before, after):
    async with opened(tmp_path) as base:
        await base.add(records(tmp_path, documents))
        missed = await found(base, query)
        assert missed == before if before is not None else "other" in missed
    async with opened(tmp_path, **setting) as base:
        assert await found(base, query) == after


async def test_a_look_alike_is_kept_from_vectors_too_and_found_when_it_is_asked_for(tmp_path, server):
    documents = {"plan": "smart plan budget", "lite": "smart plan lite budget", "both": "smart plan or smart plan lite"}
    async with opened(tmp_path, server, negative={"smart plan": ["smart plan lite"]}, **EMBED) as base:
        await base.add(records(tmp_path, documents))
        assert await found(base, "smart plan budget", strategy="vector") == ["plan", "both"]
        assert (await found(base, "smart plan lite budget"))[0] == "lite"


async def test_the_threshold_comes_after_reranking_and_top_k_never_changes_the_order(tmp_path, server):
    server.script["rank"] = Reranker(lambda query, text: len(text.split()) / 20)
    documents = {f"d{n:02}": "refund" + " filler" * n for n in range(20)}
    async with opened(tmp_path, server, reranker={"model": "rank"}, **EMBED) as base:
        await base.add(records(tmp_path, documents))
        assert "d19" not in await found(base, "refund", top_k=20, min_score=0.6, rerank=False)
        eight = await found(base, "refund", top_k=8, min_score=0.6)
        assert eight == [f"d{n}" for n in range(19, 11, -1)]
        assert await found(base, "refund", top_k=3, min_score=0.6) == eight[:3]
        assert await found(base, "refund", top_k=8, min_score=0.9) == eight[:3]


async def test_a_reranker_drops_what_is_irrelevant_by_default(tmp_path, server):
    server.script["rank"] = Reranker(lambda query, text: 6.0 if "days" in text else -14.0)
    async with opened(tmp_path, server, reranker={"model": "rank"}) as base:
        await base.add(records(tmp_path, {"right": "A refund takes five days.", "other": "refund refund"}))
        assert await found(base, "refund") == ["right"]


@pytest.mark.parametrize("reranker", [None, {"model": "rank"}])
@pytest.mark.parametrize("distinct", [False, True])
async def test_a_shorter_list_is_the_start_of_a_longer_one(tmp_path, server, reranker, distinct):
    server.script["rank"] = Reranker(lambda query, text: zlib.crc32(text.encode()) % 4 / 4)
    random, words = np.random.default_rng(1), ["refund", "parcel", "card", "days", "invoice"]
    texts = ["\n\n".join(" ".join(random.choice(words, 9)) for _ in range(3)) for _ in range(40)]
    async with opened(tmp_path, server, reranker=reranker, chunk_tokens=20, **EMBED) as base:
        await base.add(records(tmp_path, dict(enumerate(texts))))
        lists = {
            k: await base.search_many(words, Search(base="help", top_k=k, min_score=0), distinct=distinct)
            for k in (1, 3, 8, 25)
        }
    for k, results in lists.items():
        assert [len(hits) for hits in results] == [k] * len(words)
        assert results == [hits[:k] for hits in lists[25]]


async def test_where_keeps_to_chunks_with_the_given_values(tmp_path):
    documents = {"a": {"text": "refund", "Tags": ["vip", "eu"], "year": 2026}, "b": {"text": "refund", "year": 2025}}
    async with opened(tmp_path) as base:
        await base.add([*records(tmp_path, documents), file(tmp_path, "c.csv", "Rule,Year\nrefund,2025\n")])
        assert await found(base, "refund", where={"year": 2025}) == ["b", "c.csv"]
        assert await found(base, "refund", where={"tags": "EU", "year": "2026"}) == ["a"]
        assert await found(base, "refund", where={"colour": "red"}) == []


def test_a_large_bases_shortlist_holds_the_nearest_and_the_best_by_keywords(monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", 100)
    monkeypatch.setattr(neighbours, "SHORTLIST", 100)
    random = np.random.default_rng(0)
    vectors = (random.normal(size=(10_000, 12)) @ random.normal(size=(12, 300))).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    allowed, index = np.arange(5000) % 2 == 0, neighbours.Neighbours(vectors)
    for query in vectors[:20]:
        exact = np.where(allowed, (vectors @ query).reshape(-1, 2).max(axis=1), 0)
        nearest, by_words = np.argsort(-exact)[:5], (np.arange(5000) == exact.argmin()).astype(np.float32)
        summary, content, compared = index.similarities(query, allowed, by_words)
        assert np.maximum(summary, content)[nearest] == pytest.approx(exact[nearest], abs=1e-5)
        assert compared[exact.argmin()]
        assert compared.sum() == (compared & allowed).sum() == 101


def test_the_measures_agree_with_values_worked_by_formula():
    gold = {"a": 2, "b": 1, "c": 1}
    assert measures.ndcg(["x", "a", "b"], gold, 2) == pytest.approx((2 / 1.58496) / (2 + 1 / 1.58496), abs=1e-5)
    assert measures.recall(["x", "a", "b"], gold, 2) == 1 / 3
    assert measures.reciprocal_rank(["x", "a", "b"], gold, 2) == 1 / 2
