"""What can be wrong with a pack's knowledge."""

from collections.abc import Iterator
from pathlib import Path

from planbus.core.pack import Pack
from planbus.core.pack.knowledge import Matching
from planbus.errors import PlanbusError
from planbus.knowledge.files import shipped_files
from planbus.pack.problems import Key, Problem, known


def errors(pack: Pack) -> Iterator[Problem]:
    for name, base in pack.knowledge.items():
        yield from matching_errors(("knowledge", name), base, pack)
        yield from known(("knowledge", name, "summarizer"), base.summarizer, "models", pack.models)
    for name, agent in pack.agents.items():
        for section in ("knowledge", "retrieve"):
            for index, use in enumerate(getattr(agent, section) or ()):
                key: Key = ("agents", name, section, index)
                yield from known((*key, "base"), use.base, "knowledge", pack.knowledge)
                if (used := pack.knowledge.get(use.base)) is None:
                    continue
                if use.strategy == "vector" and used.embedder is None:
                    yield (*key, "strategy"), f"this needs an `embedder` on the base {use.base!r}"
                if used.reranker and use.rerank and use.top_k > used.rerank_depth:
                    yield (*key, "top_k"), f"only {used.rerank_depth} are reranked; raise the base's `rerank_depth`"


def matching_errors(key: Key, matching: Matching, pack: Pack) -> Iterator[Problem]:
    for role, encoder in (("embedder", matching.embedder), ("reranker", matching.reranker)):
        if encoder is None:
            continue
        if (encoder.model is None) == (encoder.local is None):
            yield (*key, role), "give either `model`, one of the pack's models, or `local`"
        yield from known((*key, role, "model"), encoder.model, "models", pack.models)
    model = pack.models.get(str(matching.embedder and matching.embedder.model))
    if model and model.fallback in pack.models and pack.models[str(model.fallback)].model != model.model:
        yield (*key, "embedder"), "an embedder's fallback must serve the same model, or their vectors would not compare"


def file_errors(pack: Pack, folder: Path) -> Iterator[Problem]:
    for name, base in pack.knowledge.items():
        for index, pattern in enumerate(base.documents):
            try:
                shipped_files(folder, [pattern])
            except PlanbusError as error:
                yield ("knowledge", name, "documents", index), str(error)
