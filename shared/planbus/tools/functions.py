"""Runs a pack's Python functions. A plain `def` gets a thread, so that it blocks nothing."""

import asyncio
import contextvars
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from planbus.worker.runs import Run

THREADS = 256
"""For each function. One that hangs past its timeout keeps its thread, but gives up its place."""

_pool = ThreadPoolExecutor(max_workers=100_000, thread_name_prefix="planbus")


async def invoke(run: Run, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    places = run.host.shared(function, lambda: asyncio.Semaphore(THREADS))
    with run.waiting():
        await places.acquire()
    try:
        work = partial(contextvars.copy_context().run, function, *args, **kwargs)  # its logs and spans keep the task
        result = await asyncio.get_running_loop().run_in_executor(_pool, _guarded, work)
    finally:
        places.release()
    return await result if inspect.isawaitable(result) else result


def _guarded(function: Callable[[], Any]) -> Any:
    try:
        return function()
    except StopIteration as error:  # a future cannot carry this one, and would never finish
        raise RuntimeError("StopIteration") from error
