"""Embedders and rerankers that run in this process."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from planbus.errors import PlanbusError
from planbus.extras import extra
from planbus.knowledge.ledger import ledger

# PyTorch spreads one call over every core, and its tokenizers may not be shared between threads.
_thread = ThreadPoolExecutor(1, "planbus-local-model")


async def embed(name: str, texts: list[str]) -> Any:
    return await _in_turn(lambda: _load("SentenceTransformer", name).encode(texts, show_progress_bar=False))


async def rerank(name: str, query: str, texts: list[str]) -> Any:
    def scores() -> Any:
        model, pairs = _load("CrossEncoder", name), [(query, text) for text in texts]
        return model.predict(pairs, batch_size=8, activation_fn=lambda x: x.sigmoid(), show_progress_bar=False)

    return await _in_turn(scores)


async def _in_turn(work: Callable[[], Any]) -> Any:
    with ledger.get().waiting():
        return await asyncio.get_running_loop().run_in_executor(_thread, work)


@cache
def _load(kind: str, name: str) -> Any:
    with extra("local", "a local model"):
        import sentence_transformers
        import transformers
    transformers.logging.disable_progress_bar()
    try:
        return getattr(sentence_transformers, kind)(name)
    except (OSError, ValueError) as error:
        raise PlanbusError(
            f"cannot load the local model {name!r}: {str(error).splitlines()[0]}; "
            "give a name on Hugging Face, or a folder"
        ) from None
