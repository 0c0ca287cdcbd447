"""A sub-agent that is a Python function."""

import asyncio
import threading
from typing import Any

from planbus.core.plans import HANDOVER, Result
from planbus.errors import PlanbusError
from planbus.pack.code import load_function
from planbus.step import Step
from planbus.tools.functions import invoke
from planbus_services.agent.results import checked
from planbus_services.agent.work import Work


async def run_function(work: Work) -> Result:
    run, command, folder, reference = work.run, work.command, work.folder, str(work.agent.call)
    function = run.host.shared((folder, reference), lambda: load_function(folder, reference))
    step = Step(
        command.task_id,
        command.subtask_id,
        command.attempt,
        command.objective,
        command.data,
        command.inputs | command.disputed if command.disputed else command.inputs,
        command.item,
        tuple(command.disputed),
        Caller(work),
        command.at,
        run.pack,
    )
    returned = await invoke(run, function, step)
    if (cards := work.cards) and isinstance(returned, Result):
        returned.output = {"cards": cards} | returned.output
    result = checked(returned, reference)
    if work.agent.required_tools and result.conclusion != HANDOVER and work.uncalled:
        raise PlanbusError(f"{reference} answered with no reply from its required tools: {', '.join(work.uncalled)}")
    return result


class Caller:
    """Serves a `Step`: as a coroutine on the event loop, and blocking from any other thread."""

    __slots__ = ("_thread", "_work")

    def __init__(self, work: Work) -> None:
        self._work, self._thread = work, threading.get_ident()

    def __call__(self, method: str, /, *arguments: Any) -> Any:
        call = getattr(self._work, method)(*arguments)
        if threading.get_ident() == self._thread:
            return call
        return asyncio.run_coroutine_threadsafe(call, self._work.run.loop).result()

    @property
    def cards(self) -> list[dict[str, Any]]:
        return self._work.cards
