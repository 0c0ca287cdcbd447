"""A peer's worker process. It makes its own tasks, so the peers pay for no queue in front of them."""

import asyncio
import gc
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager

import uvloop

from bench.child import reply, requests
from bench.peers.steps import FunctionSteps, ModelSteps
from bench.workloads import CONCLUSION, Json, Workload, context

# Enough to keep a core busy while models answer at once. Both peers measure slower with more.
STEPS_IN_FLIGHT = 16

Flow = Callable[[str, Json], Awaitable[list[Json]]]
"""Runs one task durably, given its ID and context. Gives the results of its agents and conclusion, or of its chains."""

Build = Callable[[Workload, FunctionSteps], Flow]
Engine = Callable[[str], AbstractAsyncContextManager[Build]]


class Runner:
    """Runs the tasks of one workload."""

    def __init__(self, workload: Workload, build: Build, model_url: str) -> None:
        self._steps = ModelSteps(model_url) if workload.model_calls else FunctionSteps()
        self._flow = build(workload, self._steps)
        self._expected = [CONCLUSION] * (sum(map(len, workload.chains)) or workload.width + 1)
        self._concurrency = max(1, STEPS_IN_FLIGHT // workload.width)
        self._held: list[asyncio.Task[float]] = []

    async def run(self, indexes: range) -> list[float]:
        pending = iter(indexes)

        async def lane() -> None:
            for index in pending:
                await self._task(index)

        await asyncio.gather(*(lane() for _ in range(self._concurrency)))
        return []

    async def alone(self, indexes: range) -> list[float]:
        return [await self._task(index) for index in indexes]

    async def hold(self, indexes: range) -> list[float]:
        # A few at a time, or the memory would be that of a stampede on the database and not that of waiting.
        for start in range(0, len(indexes), self._concurrency):
            batch = [asyncio.create_task(self._task(index)) for index in indexes[start : start + self._concurrency]]
            self._held += batch
            while self._steps.sleeps_begun < len(self._held):
                ended, _ = await asyncio.wait(batch, timeout=0.01)
                if ended:
                    raise RuntimeError("a task that should be waiting has ended") from ended.pop().exception()
        return []

    async def _task(self, index: int) -> float:
        data, start = context(index), time.perf_counter()
        results = await self._flow(f"task-{index}", data)
        seconds = time.perf_counter() - start
        if [result["conclusion"] for result in results] != self._expected:
            raise RuntimeError(f"task {index} should conclude {self._expected}, but gave {results}")
        return seconds


def serve(engine: Engine) -> None:
    """Obey the harness until it goes."""

    async def obey() -> None:
        runners: dict[str, Runner] = {}
        messages = requests()
        database, model_url = await anext(messages)
        async with engine(database) as build:
            # Any Python service can spare itself this much collection, so the peers do.
            gc.freeze()
            gc.set_threshold(50_000)
            reply("ready")
            async for verb, fields, indexes in messages:
                workload = Workload(**fields)
                if workload.name not in runners:
                    runners[workload.name] = Runner(workload, build, model_url)
                reply(await getattr(runners[workload.name], verb)(range(*indexes)))

    uvloop.run(obey())
