"""OpenAI's chat API, so that a chat tool or a bot can call a pack as it would a model."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from typing import Any

from fastapi import HTTPException, Response
from pydantic import BaseModel, Field

from planbus.clock import now_ms
from planbus.core.codec import Unreadable, decode, encode
from planbus.core.states import FAILED, TERMINATED
from planbus.shapes import Json
from planbus_services.gateway import wording
from planbus_services.gateway.access import Caller, Submitter
from planbus_services.gateway.chat import MESSAGE_CHARS, enter
from planbus_services.gateway.conversations import Conversations, Said
from planbus_services.gateway.routing import api
from planbus_services.gateway.streams import event, holding, must_have_room, stream
from planbus_services.gateway.submitting import publish, settled
from planbus_services.gateway.turns import Seen, follow

WAIT_SECONDS = 540
"""Less than the OpenAI client's timeout, after which it would send the message again."""

router = api("compatible")


class Part(BaseModel):
    type: str
    text: str = ""


class ChatMessage(BaseModel):
    role: str
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content) if isinstance(self.content, list) else self.content or ""


class StreamOptions(BaseModel):
    include_usage: bool = False


class Completion(BaseModel):
    """Other keys, and system messages, are ignored: the pack has its own prompts, tools and settings."""

    model: str = Field(description="A pack that has a chat, or `PACK/TASK_TYPE`.")
    messages: list[ChatMessage] = Field(min_length=1)
    user: str | None = Field(None, max_length=200, description="The task's `user`. By default, the token's name.")
    stream: bool | None = False
    stream_options: StreamOptions | None = None


def _models(caller: Caller) -> dict[str, tuple[str, str | None]]:
    packs = caller.site.packs().items()
    chats: dict[str, tuple[str, str | None]] = {name: (name, None) for name, pack in packs if pack.chat}
    return chats | {f"{name}/{t}": (name, t) for name, pack in packs for t in pack.tasks if not pack.is_chat(t)}


@router.get("/models")
async def list_models(caller: Submitter) -> dict[str, Any]:
    models = [{"id": name, "object": "model", "created": 0, "owned_by": "planbus"} for name in _models(caller)]
    return {"object": "list", "data": models}


@router.post("/chat/completions", responses={200: {"content": {"text/event-stream": {}}}})
async def complete(caller: Submitter, body: Completion) -> Response:
    """The last message is the task, and those before it are its history. `planbus` in the answer has the rest."""
    if body.model not in (models := _models(caller)):
        raise HTTPException(404, f"there is no model {body.model!r}; the models are: {', '.join(models) or 'none'}")
    last, (pack, task_type) = body.messages[-1], models[body.model]
    if isinstance(last.content, list) and any(part.type != "text" for part in last.content):
        raise HTTPException(422, "only text is taken; leave out images, audio and files")
    if last.role != "user" or not last.text.strip():
        raise HTTPException(422, "the last message must be the user's, and have some text")
    must_have_room(caller)  # now, or the client would send a task that is running a second time
    task_id, answers = await (_task(caller, pack, task_type, last.text) if task_type else _chat(caller, pack, body))
    head = {"id": f"chatcmpl-{task_id}", "created": now_ms() // 1000, "model": body.model}
    if body.stream:
        return stream(caller, _chunks(head, answers, body.stream_options or StreamOptions()))
    with holding(caller):
        async with aclosing(answers):
            text, more = await anext(answer async for answer in answers if answer[1])
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return Response(
        encode(head | {"object": "chat.completion", "choices": [choice]} | more), 200, None, "application/json"
    )


Answers = AsyncGenerator[tuple[str, Json], None]
"""The text so far. The last also has the usage, and the task or turn."""


async def _chat(caller: Caller, pack: str, body: Completion) -> tuple[str, Answers]:
    room, message = await enter(caller, pack), body.messages[-1].text
    if len(message) > MESSAGE_CHARS:
        raise HTTPException(413, f"a message has at most {MESSAGE_CHARS} characters")
    history: list[Json] = []
    for earlier in body.messages[:-1]:
        if earlier.role == "user":
            history.append({"message": earlier.text, "answer": ""})
        elif earlier.role == "assistant" and history:
            history[-1]["answer"] += earlier.text
    conversation, user = Conversations.new_id(), {"user": body.user} if body.user else {}
    task, _ = await publish(caller.site, room.task(message, history, conversation, user))
    said = Said(conversation, task.task_id, message, now_ms())

    async def answers() -> Answers:
        seen = Seen(said, room.pack)
        turn, deadline = seen.turn(), asyncio.get_running_loop().time() + WAIT_SECONDS
        async with aclosing(follow(caller.site, room.pack, said)) as changes:
            with suppress(TimeoutError):
                while turn["state"] == "working":
                    yield turn["text"], {}
                    async with asyncio.timeout_at(deadline):
                        turn, seen = await anext(changes)
        yield wording.of_turn(turn), _closing(seen.view or {}, turn)

    return task.task_id, answers()


async def _task(caller: Caller, pack: str, task_type: str, message: str) -> tuple[str, Answers]:
    """A message that is a JSON object is the context. Any other is the goal, and the context's `message`."""
    given: Json = {"goal": message, "context": {"message": message}}
    with suppress(*Unreadable):
        if isinstance(context := decode(message.encode()), dict):
            given = {"context": context}
    task, _ = await publish(caller.site, {"pack": pack, "task_type": task_type} | given)

    async def answers() -> Answers:
        view = await settled(caller, task, None, WAIT_SECONDS)
        yield wording.of_task(view), _closing(view, view)

    return task.task_id, answers()


def _closing(view: Json, shown: Json) -> Json:
    if view.get("state") in (FAILED, TERMINATED):  # with a status that clients do not retry, as the task may have acted
        raise HTTPException(
            424, f"task {view['task_id']} ended as {view['state']}: {shown.get('reason') or shown['text']}"
        )
    read, written = (view.get("usage", {}).get(name, 0) for name in ("input_tokens", "output_tokens"))
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return {"usage": usage, "planbus": shown}


async def _chunks(head: Json, answers: Answers, options: StreamOptions) -> AsyncIterator[bytes]:
    head, sent = head | {"object": "chat.completion.chunk"}, ""

    def chunk(delta: Json, finish: str | None = None, **more: Any) -> bytes:
        return event(None, head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]} | more)

    yield chunk({"role": "assistant", "content": ""})
    async with aclosing(answers):
        async for text, more in answers:
            if not sent.startswith(text) or (more and text != sent):
                # This protocol cannot take words back, so an answer that began again follows after a gap.
                yield chunk({"content": text[len(sent) :] if text.startswith(sent) else f"\n\n{text}"})
                sent = text
    yield chunk({}, "stop", planbus=more["planbus"])
    if options.include_usage:
        yield event(None, head | {"choices": [], "usage": more["usage"]})
    yield b"data: [DONE]\n\n"
