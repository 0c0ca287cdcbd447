"""A module of this package in a process of its own, which talks in JSON lines over its standard streams."""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any


class Child:
    """The parent's end. The child stops when its input closes, so a killed benchmark leaves nothing behind."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._process = subprocess.Popen(
            [sys.executable, "-m", module],
            cwd=Path(__file__).parent.parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.pid = self._process.pid

    def send(self, message: object) -> None:
        print(json.dumps(message), file=self._process.stdin, flush=True)

    def receive(self) -> Any:
        assert self._process.stdout
        if line := self._process.stdout.readline():
            return json.loads(line)
        raise RuntimeError(f"{self._module} exited with status {self._process.wait()}; its error is above")

    def close(self) -> None:
        # What it stored is thrown away, so there is nothing to gain from winding down thousands of open tasks.
        self._process.kill()
        self._process.communicate()


class _Input(asyncio.StreamReaderProtocol):
    def eof_received(self) -> None:
        # At once, even in mid-request: a worker whose database went with the parent may retry for ever.
        os._exit(0)


async def requests() -> AsyncIterator[Any]:
    """The child's end: what the parent sends."""
    reader = asyncio.StreamReader(limit=2**24)
    await asyncio.get_running_loop().connect_read_pipe(lambda: _Input(reader), sys.stdin)
    async for line in reader:
        yield json.loads(line)


def reply(message: object) -> None:
    print(json.dumps(message), flush=True)
