"""A sub-agent that is a Python function."""

import asyncio
import threading
from pathlib import Path
from typing import Any

import msgspec

from planbus.core import limits
from planbus.core.codec import decode, encode
from planbus.core.commands import Execute
from planbus.core.plans import Result
from planbus.errors import PlanbusError
from planbus.models.results import as_listed
from planbus.pack.code import load_function
from planbus.step import Step
from planbus.tools.functions import invoke
from planbus.tools.toolbox import Toolbox
from planbus.worker.runs import Run

_decode_result = msgspec.json.Decoder(Result).decode


async def run_function(run: Run, command: Execute, folder: Path) -> Result:
    reference = str(run.pack.agents[command.agent].call)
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
        Caller(run, command, folder),
    )
    result = _checked(await invoke(run, function, step), reference)
    result.conclusion = as_listed(result.conclusion, run.task_type.conclusions)
    return result


def _checked(returned: Any, reference: str) -> Result:
    try:
        body = encode(returned)
        if len(body) > limits.RESULT_BYTES:
            raise PlanbusError(f"its result has {len(body)} bytes, and the limit is {limits.RESULT_BYTES}")
        result = _decode_result(body)
    except (TypeError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise PlanbusError(f"{reference} must return a Result that holds only JSON values: {error}") from None
    if limits.too_deep(result.output, body):
        raise PlanbusError(f"its result nests deeper than {limits.NESTING} levels")
    return result


class Caller:
    """Calls a tool for a `Step`: as a coroutine on the event loop, and blocking from any other thread."""

    __slots__ = ("_arguments", "_loop", "_thread", "_toolbox")

    def __init__(self, run: Run, command: Execute, folder: Path) -> None:
        self._arguments = run, command, folder
        self._toolbox: Toolbox | None = None
        self._loop, self._thread = run.loop, threading.get_ident()

    def __call__(self, name: str, arguments: dict[str, Any]) -> Any:
        call = self._call(name, arguments)
        if threading.get_ident() == self._thread:
            return call
        return asyncio.run_coroutine_threadsafe(call, self._loop).result()

    async def _call(self, name: str, arguments: dict[str, Any]) -> Any:
        toolbox = self._toolbox = self._toolbox or Toolbox(*self._arguments)
        return decode(await toolbox.call(toolbox.check(name, arguments), arguments))
