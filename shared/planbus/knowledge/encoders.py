"""A pack's embedders and rerankers, whether they are endpoints or local."""

import asyncio
import base64
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from planbus.core.codec import encode
from planbus.core.pack import Pack
from planbus.core.pack.knowledge import Encoder
from planbus.environment import expand
from planbus.errors import PlanbusError
from planbus.knowledge import local
from planbus.knowledge.ledger import NOBODY, Ledger, ledger

if TYPE_CHECKING:
    from planbus.models.client import Endpoint

T = TypeVar("T")
Vectors = NDArray[np.float32]

AT_ONCE = 4
LOCAL_BATCH = 512
REMEMBERED = 4096


class Encoders:
    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self._endpoints: dict[str, Endpoint] = {}
        self._recent: OrderedDict[tuple[Encoder, str], Vectors] = OrderedDict()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        for endpoint in self._endpoints.values():
            await endpoint.close()

    def name(self, encoder: Encoder | None) -> str:
        """Names the vectors that it makes. It is empty for none, which is how `${NAME:-}` makes one optional."""
        if encoder is None:
            return ""
        model = self.pack.models[encoder.model] if encoder.model else None
        name = expand(model.model if model else encoder.local or "")
        shaping = {"prefix": encoder.document_prefix} if encoder.document_prefix else {}
        shaping |= model.parameters if model else {}
        return f"{name} {encode(dict(sorted(shaping.items()))).decode()}" if name and shaping else name

    async def queries(self, encoder: Encoder, texts: Sequence[str]) -> Vectors:
        return await self._embed(encoder, [encoder.query_prefix + text for text in texts], ledger.get())

    async def passages(self, encoder: Encoder, texts: Sequence[str]) -> Vectors:
        """Every task shares these vectors, so they are no task's calls."""
        with ledger.get().waiting():
            return await self._embed(encoder, [encoder.document_prefix + text for text in texts], NOBODY)

    async def remembered(self, encoder: Encoder, texts: Sequence[str]) -> Vectors:
        """As `passages`, for texts that tend to come again."""
        found = {text: self._recent.get((encoder, text)) for text in texts}
        known = {text: vector for text, vector in found.items() if vector is not None}
        if new := [text for text in found if text not in known]:
            known.update(zip(new, await self.passages(encoder, new), strict=True))
        for text, vector in known.items():
            self._recent[encoder, text] = vector
            self._recent.move_to_end((encoder, text))
        while len(self._recent) > REMEMBERED:
            self._recent.popitem(last=False)
        return np.stack([known[text] for text in texts])

    async def _embed(self, encoder: Encoder, texts: list[str], payer: Ledger) -> Vectors:
        async def batch(start: int) -> Any:
            some = texts[start : start + count]
            if encoder.model is None:
                return await local.embed(expand(str(encoder.local)), some)
            packed = await self._call(payer, encoder.model, some, lambda api, at, more: api.embed(at, some, more))
            return [np.frombuffer(base64.b64decode(vector), "<f4") for vector in packed]

        count = encoder.batch_size if encoder.model else LOCAL_BATCH
        vectors = np.concatenate(await self._each(encoder.model, batch, range(0, len(texts), count)), dtype=np.float32)
        if not np.isfinite(vectors).all():
            raise PlanbusError(f"the embedder {self.name(encoder)} gave a vector that is not all numbers")
        unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-12))
        return unit

    async def rerank(self, encoder: Encoder, query: str, texts: list[str]) -> NDArray[np.float64]:
        """From 0 to 1."""
        query, texts = encoder.query_prefix + query, [encoder.document_prefix + text for text in texts]
        if encoder.model is None:
            given = await local.rerank(expand(str(encoder.local)), query, texts)
        else:
            given = await self._call(
                ledger.get(), encoder.model, [query, *texts], lambda api, at, more: api.rerank(at, query, texts, more)
            )
        scores = np.array(given, np.float64)
        # llama.cpp gives logits, where other servers give probabilities.
        return scores if scores.min() >= 0 and scores.max() <= 1 else (1 + np.tanh(scores / 2)) / 2

    async def summaries(self, model: str, texts: Sequence[str]) -> list[str]:
        async def one(text: str) -> str:
            return str(await self._call(NOBODY, model, [text], lambda api, at, more: api.summarize(at, text, more)))

        return await self._each(model, one, texts)

    async def _call(
        self, payer: Ledger, model: str, texts: list[str], ask: Callable[[ModuleType, "Endpoint", Any], Awaitable[Any]]
    ) -> Any:
        with ledger.get().waiting():
            from planbus.knowledge import endpoints  # `openai` takes a second to import
            from planbus.models.client import Endpoint

        async def send(name: str) -> Any:
            entry = self.pack.models[name]
            endpoint = self._endpoints[name] = self._endpoints.get(name) or Endpoint(entry)
            return await ask(endpoints, endpoint, entry.parameters)

        return await payer.call(self.pack, model, texts, send)

    async def _each(self, model: str | None, work: Callable[[Any], Awaitable[T]], items: Sequence[Any]) -> list[T]:
        """A few at a time, within the model's own limits."""
        entry = self.pack.models[model] if model else None
        step = min((entry and entry.concurrency) or AT_ONCE, AT_ONCE)
        if len(items) == 1:
            return [await work(items[0])]
        done: list[T] = []
        for start in range(0, len(items), step):
            pace = asyncio.sleep(step / entry.rate_per_second if entry and entry.rate_per_second else 0)
            together = asyncio.gather(*map(work, items[start : start + step]), return_exceptions=True)
            results, _ = await asyncio.gather(together, pace)
            for result in results:
                if isinstance(result, BaseException):
                    raise result
                done.append(result)
        return done
