"""Asks a model for a structured answer, with a bounded tool loop and one repair. Every model role goes through here."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn, TypeVar

from planbus.core.codec import Unreadable, decode, encode
from planbus.core.limits import clip
from planbus.errors import ToolError
from planbus.models.answers import BadAnswerError, read_answer
from planbus.models.chat import Chat, Json
from planbus.models.messages import Message

if TYPE_CHECKING:
    from planbus.tools.toolbox import Toolbox

T = TypeVar("T")


async def ask(
    chat: Chat, shape: type[T], schema: Json, check: Callable[[T], T], toolbox: "Toolbox | None" = None, steps: int = 0
) -> T:
    """`check` may tidy an answer, or raise BadAnswerError. A second bad answer in a row hands over to a person."""
    repaired = False
    while True:
        tools = toolbox.definitions if toolbox and steps else []
        message = await chat.next(schema, tools)
        if message.tool_calls and toolbox and tools:
            steps -= 1
            problem = await _call_tools(chat, message, toolbox)
            if not steps:
                chat.add({"role": "user", "content": "You have used all your tool calls. Answer now."})
        else:
            try:
                return check(read_answer(message.content or "", shape))
            except BadAnswerError as error:
                problem = _explain(message, str(error))
            chat.add_own({"role": "assistant", "content": message.content or "(empty)"})
            chat.add({"role": "user", "content": f"That answer cannot be used: {problem}\nAnswer again, in JSON only."})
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


async def _call_tools(chat: Chat, message: Message, toolbox: "Toolbox") -> str:
    """Gives what was malformed about the calls, if anything was."""
    problem = ""
    requests: list[Json] = []
    replies: list[Json] = []
    for number, call in enumerate(message.tool_calls or ()):
        call_id, name, arguments = call.id or f"call_{len(chat.messages)}_{number}", call.function.name or "", {}
        try:
            arguments = _arguments(call.function.arguments)
            tool = toolbox.check(toolbox.named(name), arguments)
        except ToolError as error:
            problem = f"the call to {name!r} is malformed: {error}"
            reply = encode({"error": problem})
        else:
            try:
                reply = bytes(await toolbox.call(tool, arguments))
            except ToolError as error:
                reply = encode({"error": str(error)})
        function = {"name": name, "arguments": encode(arguments).decode()}
        requests.append({"id": call_id, "type": "function", "function": function})
        replies.append({"role": "tool", "tool_call_id": call_id, "content": reply.decode()})
    # DeepSeek needs its reasoning back within a tool loop.
    thinking = {"reasoning_content": message.reasoning_content} if message.reasoning_content else {}
    chat.add_own({"role": "assistant", "content": message.content, "tool_calls": requests, **thinking})
    for reply_message in replies:
        chat.add(reply_message)
    return problem


def _arguments(given: object) -> Json:
    try:
        arguments = decode(given) if isinstance(given, str) and given.strip() else given or {}
    except Unreadable as error:
        raise ToolError(f"its arguments are not valid JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise ToolError("its arguments must be a JSON object")
    return arguments
