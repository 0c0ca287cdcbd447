"""What a sub-agent written in Python is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from planbus.core.plans import Result


@dataclass(slots=True)
class Step:
    task_id: str
    subtask_id: str
    attempt: int
    objective: str
    data: dict[str, Any]
    """The fields that this agent may see."""
    inputs: dict[str, Result]
    """Its dependencies' results and, in a conflict, the findings to weigh."""
    item: Any = None
    """Its own element, under `for_each`."""
    disputed: tuple[str, ...] = ()
    """Which of `inputs` are findings to weigh. Empty unless it is asked again, or is the reviewer."""
    caller: Callable[[str, dict[str, Any]], Any] | None = field(default=None, repr=False)

    def call_tool(self, name: str, /, **arguments: Any) -> Any:
        """Call one of this agent's tools. Await it in an `async def`; in a plain `def` it returns the reply."""
        if self.caller is None:
            raise TypeError("this Step was made without a caller, so it has no tools")
        return self.caller(name, arguments)
