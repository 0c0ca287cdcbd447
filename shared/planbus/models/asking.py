"""Asks a model until it has an answer, with a bounded tool loop and one repair. Every model role goes through here."""

from collections.abc import Callable
from typing import NoReturn, Protocol, TypeVar

from planbus.core.codec import encode
from planbus.core.limits import clip
from planbus.models.answers import BadAnswerError, read_answer
from planbus.models.chat import Chat, Json
from planbus.models.messages import Message

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Tools(Protocol[T_co]):
    @property
    def definitions(self) -> list[Json]: ...

    async def use(self, chat: Chat, message: Message) -> tuple[T_co | None, str]:
        """Make a message's calls. Gives the answer if they are one, and what was malformed about them."""


async def ask(chat: Chat, shape: type[T], schema: Json, check: Callable[[T], T]) -> T:
    """`check` may tidy an answer, or raise BadAnswerError."""
    return await converse(chat, schema, lambda text: check(read_answer(text, shape)))


async def converse(
    chat: Chat, schema: Json | None, read: Callable[[str], T], tools: Tools[T] | None = None, steps: int = 0
) -> T:
    """With no schema, the model writes prose. A second bad answer in a row hands over to a person."""
    repaired = False
    while True:
        definitions = tools.definitions if tools and steps else []
        message = await chat.next(schema, definitions)
        if message.tool_calls and tools and definitions:
            steps -= 1
            answer, problem = await tools.use(chat, message)
            if answer is not None:
                return answer
            if not steps:
                chat.add({"role": "user", "content": "You have used all your tool calls. Answer now."})
        else:
            try:
                if schema is None and (message.cut_off or message.tool_calls):
                    raise BadAnswerError("write less")
                return read(message.content or "")
            except BadAnswerError as error:
                problem = _explain(message, str(error))
            again = "Answer again, in JSON only." if schema else "Answer again."
            chat.add_own({"role": "assistant", "content": message.content or "(empty)"})
            chat.add({"role": "user", "content": f"That answer cannot be used: {problem}\n{again}"})
        if problem and repaired:
            _give_up(chat, message, problem)
        repaired = bool(problem)


def _explain(message: Message, problem: str) -> str:
    if message.refusal:
        return f"the model refused: {message.refusal}"
    if message.tool_calls:
        return "it calls a tool, and no tool call is left"
    return f"it was cut off at the token limit ({problem})" if message.cut_off else problem


def _give_up(chat: Chat, message: Message, problem: str) -> NoReturn:
    raw = message.content if message.content and not message.tool_calls else encode(message).decode()
    chat.run.halt(chat.run.failure("bad_answer", problem, raw_answer=clip(raw, 20_000)))
