"""Makes the calls that a model asks for, and gives it their replies."""

from typing import Any

from planbus.core.codec import Unreadable, decode, encode
from planbus.core.plans import ANSWERED, Result
from planbus.errors import ToolError
from planbus.memory import MEMORY_CHARS
from planbus.models.chat import Chat, Json
from planbus.models.messages import Message
from planbus_services.agent.results import DONE
from planbus_services.agent.work import Work

REMEMBER = "remember"
_REMEMBER_TOOL = {
    "type": "function",
    "function": {
        "name": REMEMBER,
        "description": "Saves one lasting fact or preference that the user stated about themselves, for later talks.",
        "parameters": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
    },
}


class MalformedError(ToolError):
    """The model's fault, where a plain ToolError is the back end's answer."""


class ToolUse:
    def __init__(self, work: Work) -> None:
        self._work, self._toolbox = work, work.toolbox
        self._remembers = work.agent.memory == "write" and bool(work.command.data.get("user"))
        self.used = False
        """Whether any call has been answered, with a yes or a no."""

    @property
    def definitions(self) -> list[Json]:
        return [*self._toolbox.definitions, _REMEMBER_TOOL] if self._remembers else self._toolbox.definitions

    async def use(self, chat: Chat, message: Message) -> tuple[Result | None, str]:
        problem = ""
        requests: list[Json] = []
        replies: list[Json] = []
        outputs: list[Json] = []
        for number, call in enumerate(message.tool_calls or ()):
            call_id, name, arguments = call.id or f"call_{len(chat.messages)}_{number}", call.function.name or "", {}
            try:
                arguments = _arguments(call.function.arguments)
                reply = await self._call(name, arguments, outputs)
            except MalformedError as error:
                problem = f"the call to {name!r} is malformed: {error}"
                reply = encode({"error": problem}).decode()
            except ToolError as error:
                reply = encode({"error": str(error)}).decode()
            function = {"name": name, "arguments": encode(arguments).decode()}
            requests.append({"id": call_id, "type": "function", "function": function})
            replies.append({"role": "tool", "tool_call_id": call_id, "content": reply})
        if len(outputs) == len(requests) and not self._work.uncalled:
            return self._as_result(outputs), ""
        # DeepSeek needs its reasoning back within a tool loop.
        thinking = {"reasoning_content": message.reasoning_content} if message.reasoning_content else {}
        chat.add_own({"role": "assistant", "content": message.content, "tool_calls": requests, **thinking})
        for reply_message in replies:
            chat.add(reply_message)
        return None, problem

    async def _call(self, name: str, arguments: Json, outputs: list[Json]) -> str:
        """A reply that is returned as it is, or with its component, is also added to `outputs`."""
        toolbox = self._toolbox
        if name == REMEMBER and self._remembers:
            return await self._remember(arguments.get("text"))
        try:
            tool = toolbox.check(toolbox.named(name), arguments)
        except ToolError as error:
            raise MalformedError(str(error)) from None
        self.used = True
        reply = await toolbox.call(tool, arguments)
        if toolbox.is_final(tool):
            outputs.append(toolbox.output(tool, reply))
        return toolbox.for_model(tool, reply)

    async def _remember(self, text: object) -> str:
        if not isinstance(text, str) or not 0 < len(text.strip()) <= MEMORY_CHARS:
            raise MalformedError(f"`text` must have 1 to {MEMORY_CHARS} characters")
        await self._work.remember(text)
        self.used = True
        return '{"saved":true}'

    def _as_result(self, outputs: list[Json]) -> Result:
        output: Json = outputs[0]
        if len(outputs) > 1:
            texts = dict.fromkeys(each["text"] for each in outputs if each["text"])
            output = {"data": [each.get("data") for each in outputs], "text": "\n\n".join(texts)}
        if cards := self._work.cards:
            output["cards"] = cards
        return Result(ANSWERED if self._work.agent.answer == "text" else DONE, 1.0, output=output)


def _arguments(given: Any) -> Json:
    try:
        arguments = decode(given) if isinstance(given, str) and given.strip() else given or {}
    except Unreadable as error:
        raise MalformedError(f"its arguments are not valid JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise MalformedError("its arguments must be a JSON object")
    return arguments
