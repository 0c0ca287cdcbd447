"""Searches that an agent makes. Each is a recorded call, so history shows it and a redelivery does not repeat it."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw

from planbus.clock import now_ms
from planbus.core import limits
from planbus.core.calls import Call
from planbus.core.codec import canonical, decode, encode, fingerprint
from planbus.core.pack import Pack, Search
from planbus.core.plans import Usage
from planbus.errors import PlanbusError
from planbus.knowledge.encoders import Encoders
from planbus.knowledge.hits import Hit
from planbus.knowledge.ledger import Ledger, Send, ledger
from planbus.knowledge.library import Library
from planbus.knowledge.ranking import QUERY_CHARS
from planbus.knowledge.words import size
from planbus.worker.budgets import BudgetSpentError, Reservation, meters_for
from planbus.worker.runs import Run


def encoders_of(run: Run) -> Encoders:
    return run.host.shared((run.command.revision, "encoders"), lambda: Encoders(run.pack), Encoders.close)


async def search(run: Run, folder: Path, use: Search, query: str) -> list[Hit]:
    async def find() -> list[Hit]:
        library = run.host.shared("library", lambda: Library(run.host.space.settings), Library.close)
        return await library.base(run.pack, folder, use.base).search(query, use)

    request = {"query": query[:QUERY_CHARS], **use.model_dump(exclude={"base"}, exclude_defaults=True)}
    return msgspec.convert(await recorded(run, f"knowledge:{use.base}", request, find), list[Hit])


async def recorded(run: Run, name: str, request: Any, find: Callable[[], Awaitable[Any]]) -> Any:
    """What `find` gives, as JSON values. The same request, later in the run, gets the same answer."""
    key = f"l{fingerprint([name, request])}"
    call = run.recorded.get(key)
    if call is None:
        call = Call(key, "lookup", name, "failed", at=now_ms(), input=Raw(canonical(request)))
        before = ledger.set(_TaskLedger(run, key))
        try:
            with run.observing(call):
                output = encode(await find())
                if len(output) > limits.REPLY_BYTES:
                    raise PlanbusError(f"{name} found more than {limits.REPLY_BYTES} bytes; lower its top_k")
                call.output, call.status, call.ms = Raw(output), "done", now_ms() - call.at
        finally:
            ledger.reset(before)
        if run.recorded.setdefault(key, call) is call:
            run.calls.append(call)
            run.claim.record(call)
    return decode(run.recorded[key].output)


class _TaskLedger(Ledger):
    """A query's embedding or reranking is a model call like any other, with its limits, health and budget."""

    def __init__(self, run: Run, lookup: str) -> None:
        self._run, self._lookup = run, lookup

    def waiting(self) -> AbstractContextManager[None]:
        return self._run.waiting()

    async def call(self, pack: Pack, model: str, texts: list[str], send: Send) -> Any:
        run = self._run
        key = f"e{fingerprint([self._lookup, model, texts])}"
        call = run.recorded.get(key)
        if call is None or call.status != "done":
            request = {"query": texts[0]} | ({"passages": len(texts) - 1} if len(texts) > 1 else {})
            call = Call(key, "model", run.resolve("model", model), "unknown", input=Raw(encode(request)))
            await self._make(call, sum(map(size, texts)), send)
        if call.status == "refused":
            raise PlanbusError(f"model {call.name} refused the request: {call.error}")
        return decode(call.output)

    async def _make(self, call: Call, estimate: int, send: Send) -> None:
        run, price = self._run, self._run.pack.models[call.name].price
        reservation = Reservation(
            run.host.holds, meters_for(run.host.space.settings, run.command, run.task_type.budget, price)
        )

        async def fill(call: Call) -> None:
            reply, tokens = await send(call.name)
            call.output, call.usage = Raw(encode(reply)), Usage(tokens, 0, tokens * price.input / 1e6)
            reservation.pay(tokens or estimate, 0)

        try:
            with run.waiting():
                await reservation.make(estimate, 1)
            await run.make(call, fill)
        except BudgetSpentError as error:
            run.halt(run.failure("budget", str(error)))
        finally:
            reservation.release()
