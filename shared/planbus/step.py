"""What a sub-agent written in Python is given."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import TYPE_CHECKING, Any, Protocol

from planbus.clock import now_ms
from planbus.core.plans import ANSWERED, HANDOVER, Result
from planbus.knowledge.hits import Hit
from planbus.phrases import Language, language_of, translated

if TYPE_CHECKING:
    from planbus.core.pack import Pack
    from planbus.dates import DateRange


class Caller(Protocol):
    """The worker's side of a step."""

    def __call__(self, method: str, /, *arguments: Any) -> Any: ...

    @property
    def cards(self) -> list[dict[str, Any]]: ...


@dataclass(slots=True)
class Step:
    """Await `call_tool`, `search`, `recall` and `remember` in an `async def`. In a plain `def` they give the value."""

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
    caller: Caller | None = field(default=None, repr=False)
    at: int = field(default_factory=now_ms)
    """The task's own time, in milliseconds since 1970."""
    pack: "Pack | None" = field(default=None, repr=False)

    def call_tool(self, name: str, /, **arguments: Any) -> Any:
        """The reply of one of this agent's tools."""
        return self._ask("call_tool", name, arguments)

    def search(self, base: str, query: str, **settings: Any) -> Any:
        """The relevant `Hit`s in a base that is in this agent's `knowledge`, whose settings these replace."""
        return self._ask("search", base, query, settings)

    def recall(self, query: str) -> Any:
        """The texts in the user's memory that bear on the query, best first."""
        return self._ask("recall", query)

    def remember(self, text: str) -> Any:
        return self._ask("remember", text)

    def _ask(self, method: str, *arguments: Any) -> Any:
        if self.caller is None:
            raise TypeError("this Step was made without a caller, so it has no tools, knowledge or memory")
        return self.caller(method, *arguments)

    @property
    def cards(self) -> list[dict[str, Any]]:
        """The components of the tools that it has called."""
        return self.caller.cards if self.caller else []

    @property
    def now(self) -> datetime:
        """When the task was accepted, in the pack's time zone. It is the same in every attempt."""
        from planbus.dates import Dates, local_time

        return local_time(self.at, self.pack.dates if self.pack else Dates())

    @property
    def today(self) -> date:
        return self.now.date()

    def dates(self, text: str) -> list["DateRange"]:
        from planbus.dates import find_dates

        return find_dates(text, self.today, self.pack.dates if self.pack else None)

    @property
    def language(self) -> Language:
        """That of the `message` in its data."""
        return language_of(self.data.get("message"))

    def translated(self, text: str) -> str:
        """By the pack's `translations`. A text that they lack stays as it is."""
        return translated(text, self.data.get("message"), self.pack) if self.pack else text

    def answer(self, text: str, citations: Iterable[Hit] = (), cards: list[dict[str, Any]] | None = None) -> Result:
        """The result of a chat turn. In the text, [1] is the first citation."""
        output: dict[str, Any] = {"text": text}
        if cited := [hit.citation for hit in citations]:
            output["citations"] = cited
        if cards is not None:
            output["cards"] = cards
        return Result(ANSWERED, 1.0, output=output)

    def hand_over(self, reason: str, text: str = "") -> Result:
        """The result that has a person answer in this agent's place. `text` is what a visitor is told meanwhile."""
        return Result(HANDOVER, 1.0, reason=reason, output={"text": text} if text else {})
