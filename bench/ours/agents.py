"""The function agents of the benchmark's packs. This file is copied into each."""

import asyncio
import os

from planbus import Result, Step


async def work(step: Step) -> Result:
    if seconds := float(step.objective):
        await asyncio.sleep(seconds)
    return Result("carrier", 0.92, ["The parcel left the depot damaged."])


async def look_up(step: Step) -> Result:
    return Result(await step.call_tool("look_up"), 0.9)


async def ask_slowly(step: Step) -> Result:
    await step.call_tool("ask", pid=os.getpid(), task=step.task_id)
    return Result("carrier", 0.9)


def from_cache() -> str:
    return "carrier"
