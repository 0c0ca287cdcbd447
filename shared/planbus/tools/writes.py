"""Decides whether a write may go out. It happens once, or a person is asked."""

from typing import NoReturn

from planbus.core.calls import Call, write_hash
from planbus.core.commands import Execute
from planbus.core.facts import Paused
from planbus.errors import ToolError
from planbus.worker.runs import Run


class WriteGuard:
    def __init__(self, run: Run, command: Execute) -> None:
        assert command.writes
        self._run, self._command, self._writes = run, command, command.writes
        self.earlier = command.writes.made | {key: call for key, call in run.recorded.items() if call.kind == "write"}
        self._asked: set[str] = set()

    async def admit(self, call: Call) -> Call | None:
        """The record of this write if it has been made. None if it may go out now."""
        run, command = self._run, self._command
        self._asked.add(call.key)
        earlier = self.earlier.get(call.key)
        if earlier and earlier.status in ("done", "refused"):
            return earlier
        if earlier and earlier.status == "unknown":
            if earlier.repeatable:
                return None
            self.hand_over(earlier)
        if write_hash(call.name, call.input) in command.rejected:
            raise ToolError("a person rejected this call; do not ask for it again", rejected=True)
        if command.reconsider:
            raise ToolError("no new write is allowed while findings are being weighed")

        granted = self._writes.grants.get(call.key)
        if granted is None and run.task_type.approval == "each_write":
            self._pause(call, f"the write {call.name} needs approval")
        if granted is None and self._drifts(call):
            self._pause(call, f"an earlier attempt has called {call.name} already, with other arguments")
        # After a loss, a model may be asked again and answer otherwise, so only a function keeps its keys.
        same_key = call.repeatable and run.pack.agents[command.agent].call is not None
        if not await run.may_write(call, self._writes, same_key=same_key):
            call.error, call.repeatable = "the key store has lost records since this subtask began", False
            run.calls.append(call)
            self.hand_over(call)
        return None

    def _drifts(self, call: Call) -> bool:
        return any(
            earlier.name == call.name and earlier.status in ("done", "unknown") and key not in self._asked
            for key, earlier in self.earlier.items()
        )

    def _pause(self, call: Call, reason: str) -> NoReturn:
        call.status = "failed"
        self._run.halt(self._run.reply(Paused, write=call, reason=reason))

    def hand_over(self, call: Call) -> NoReturn:
        self._run.halt(self._run.failure("unknown_write", f"it is unknown whether {call.name} took effect"))
