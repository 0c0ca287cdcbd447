"""Who answers for the model calls that a search makes: a task, or nobody."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import Any

from planbus.core.pack import Pack
from planbus.errors import DependencyError, PlanbusError, ToolError

Send = Callable[[str], Awaitable[tuple[Any, int]]]
"""Makes the request to the named model. Gives the reply as a JSON value, and the tokens that it took."""

PAUSES = (0.1, 0.5, 2)


class Ledger:
    """Outside a task, no machine keeps the time or tries again, so this does."""

    def waiting(self) -> AbstractContextManager[None]:
        """Around work that is no part of one search, such as loading a model."""
        return nullcontext()

    async def call(self, pack: Pack, model: str, texts: list[str], send: Send) -> Any:
        seconds, pauses = pack.models[model].timeout_seconds, list(PAUSES)
        while True:
            try:
                async with asyncio.timeout(seconds):
                    return (await send(model))[0]
            except ToolError as error:
                raise PlanbusError(f"model {model} refused the request: {error!s:.500}") from None
            except TimeoutError:
                raise DependencyError(f"model {model}: no reply in {seconds:g} seconds") from None
            except DependencyError as error:
                if not pauses or error.retry_after > seconds:
                    raise DependencyError(f"model {model}: {error!s:.500}", retry_after=error.retry_after) from None
                await asyncio.sleep(max(pauses.pop(0), error.retry_after))


NOBODY = Ledger()
ledger: ContextVar[Ledger] = ContextVar("ledger", default=NOBODY)
