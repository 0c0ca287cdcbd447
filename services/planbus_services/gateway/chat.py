"""Chat. Each message is a task, and each caller reaches only their own conversations."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Path, Response
from fastapi.responses import StreamingResponse
from pydantic import Field, StringConstraints

from planbus import shapes
from planbus.clock import now_ms
from planbus.core import facts, limits
from planbus.core.codec import encode
from planbus.core.machine.questions import WANTS_PERSON
from planbus.core.pack import ChatSettings, Pack
from planbus.core.views import iso_time
from planbus.desk import RefusedError
from planbus.shapes import Json
from planbus_services.gateway.access import Caller, Chatter
from planbus_services.gateway.actions import act, opened
from planbus_services.gateway.conversations import MOST_TURNS, Conversations, Said
from planbus_services.gateway.routing import Body, api, promptly
from planbus_services.gateway.streams import EVENTS, event, holding, must_have_room, stream
from planbus_services.gateway.submitting import Wait, publish
from planbus_services.gateway.turns import Seen, follow, look

MESSAGE_CHARS = 16_000
HISTORY_BYTES = limits.TASK_BYTES // 4
MOST_SUGGESTIONS = 200
ID = "^[0-9a-f]{16}$"
TURN = "/conversations/{conversation}/turns/{task_id:text}"
ConversationId = Annotated[str, Path(pattern=ID)]

router = api("chat", "/v1/chat/{pack:text}")


@dataclass(frozen=True)
class Room:
    """One caller's chat with one pack."""

    caller: Caller
    pack: Pack
    settings: ChatSettings

    @property
    def user(self) -> str:
        return self.caller.visitor.user if self.caller.visitor else self.caller.name

    @property
    def conversations(self) -> Conversations:
        return Conversations(self.caller.space.store, self.pack.name, self.caller.name, self.settings.keep_days)

    async def turns(self, said: list[Said]) -> list[Json]:
        return await asyncio.to_thread(lambda: [seen.turn() for seen in look(self.caller.trail, self.pack, said)])

    def task(self, message: str, history: list[Json], conversation: str, more: Json) -> Json:
        recent = history[-self.settings.turns :]
        while len(encode(recent)) > HISTORY_BYTES:
            recent = recent[1:]
        context = {"user": self.user, **more, "message": message, "history": recent, "conversation": conversation}
        return {"pack": self.pack.name, "task_type": self.settings.task_type, "context": context}


async def enter(caller: Chatter, pack: str) -> Room:
    if caller.visitor and caller.visitor.pack != pack:
        raise HTTPException(403, f"this visitor's token is for the pack {caller.visitor.pack}")
    found = caller.site.pack(pack)
    if found.chat is None:
        raise HTTPException(404, f"the pack {pack} has no chat; give it a `chat` section")
    return Room(caller, found, found.chat)


InRoom = Annotated[Room, Depends(enter)]


class Message(Body):
    message: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MESSAGE_CHARS)]
    conversation: str | None = Field(None, pattern=ID, description="Leave it out to start one.")
    person: bool = Field(False, description="Send it to a person, and to no agent.")
    context: Json = Field({}, description="More fields for the task. A visitor's come from their token.")


class Confirmation(Body):
    ticket_id: str
    subject: str
    allow: bool


@router.get("")
async def show_chat(room: InRoom) -> dict[str, Any]:
    """What a chat window opens with. The suggestions are the example requests of the tools that it can call."""
    pack = room.pack
    agents = [pack.agents[name] for name in pack.agents_of(pack.tasks[room.settings.task_type])]
    examples = [pack.tools[name].examples for agent in agents for name in agent.callable_tools]
    # Each tool's first example comes before any tool's second, since a window shows only a few.
    ranked = sorted((pair for texts in examples for pair in enumerate(texts)), key=lambda pair: pair[0])
    suggestions = list(dict.fromkeys(text for _, text in ranked))[:MOST_SUGGESTIONS]
    about = {"pack": pack.name, "description": pack.description, "greeting": room.settings.greeting}
    return about | {"suggestions": suggestions, "user": room.user}


@router.post("/messages", status_code=202, response_model=shapes.Turn, responses={200: {"model": shapes.Turn}})
async def send_message(room: InRoom, body: Message, response: Response, wait: Wait = 0) -> Json:
    """Send a message. Follow the turn's events for the answer, or wait until it is no longer `working`."""
    caller, conversations, more = room.caller, room.conversations, body.context
    must_have_room(caller)  # now, and not once the task is running
    if caller.visitor:
        if body.context:
            raise HTTPException(403, "a visitor's context comes from their token; leave `context` out")
        caller.site.visitor_messages.spend(caller.id)
        more = caller.visitor.context | {"user": room.user}
    async with promptly():
        earlier = await conversations.turns(body.conversation) if body.conversation else []
    if len(earlier) >= MOST_TURNS:
        raise RefusedError(f"a conversation has at most {MOST_TURNS} turns; start a new one")
    turns = await room.turns(earlier[-room.settings.turns :]) if earlier else []
    history = [{"message": turn["message"], "answer": turn["text"]} for turn in turns]
    conversation = body.conversation or conversations.new_id()
    more = more | {WANTS_PERSON: True} if body.person else more
    task, _ = await publish(caller.site, room.task(body.message, history, conversation, more))
    said = Said(conversation, task.task_id, body.message, max(now_ms(), earlier[-1].at + 1 if earlier else 0))
    async with promptly():
        await conversations.add(said, earlier[0] if earlier else said)
    turn = Seen(said, room.pack).turn()
    if wait:
        with holding(caller), suppress(TimeoutError):
            async with asyncio.timeout(wait), aclosing(follow(caller.site, room.pack, said)) as changes:
                while turn["state"] == "working":
                    turn, _ = await anext(changes)
                response.status_code = 200
    return turn


@router.get("/conversations")
async def list_conversations(room: InRoom) -> dict[str, list[Json]]:
    """The caller's own, the latest first."""
    async with promptly():
        found = await room.conversations.latest(now_ms())
    return {
        "items": [{"conversation": s.conversation, "title": s.message, "updated_at": iso_time(s.at)} for s in found]
    }


@router.get("/conversations/{conversation}", response_model=shapes.Items[shapes.Turn])
async def show_conversation(room: InRoom, conversation: ConversationId) -> Json:
    async with promptly():
        said = await room.conversations.turns(conversation)
    return {"items": await room.turns(said)}


@router.delete("/conversations/{conversation}", status_code=204)
async def forget_conversation(room: InRoom, conversation: ConversationId) -> None:
    """Its tasks stay in history."""
    async with promptly():
        await room.conversations.turns(conversation)
        await room.conversations.forget(conversation)


@router.get(f"{TURN}/events", response_class=StreamingResponse, responses=EVENTS)
async def follow_turn(room: InRoom, conversation: ConversationId, task_id: str) -> StreamingResponse:
    """`turn` holds the whole turn, `delta` a text to add to its text, and `end` follows its answer or failure."""
    async with promptly():
        said = await room.conversations.turn(conversation, task_id)

    async def events() -> AsyncIterator[bytes]:
        last: Json = {}
        async with aclosing(follow(room.caller.site, room.pack, said)) as changes:
            async for turn, _ in changes:
                grew = last == turn | {"text": last.get("text")} and turn["text"].startswith(last["text"])
                yield event("delta", {"text": turn["text"][len(last["text"]) :]}) if grew else event("turn", turn)
                last = turn
        yield event("end", {"task_id": task_id, "state": last["state"]})

    return stream(room.caller, events())


@router.post(f"{TURN}/confirm", response_model=shapes.Turn)
async def confirm_write(room: InRoom, conversation: ConversationId, task_id: str, body: Confirmation) -> Json:
    """Allow or refuse the write that a turn's `confirm` shows. Every other ticket needs an approver."""
    async with promptly():
        said = await room.conversations.turn(conversation, task_id)
    task, _ = await opened(room.caller, task_id)
    ticket = task.tickets.get(body.ticket_id)
    if ticket is None or (ticket.kind, ticket.subject) != ("write", body.subject):
        raise RefusedError("this turn no longer waits for that confirmation")
    if body.allow:
        await act(room.caller, task, facts.Approved, ticket_id=body.ticket_id, subject=body.subject)
    else:
        await act(room.caller, task, facts.Rejected, ticket_id=body.ticket_id)
    return (await room.turns([said]))[0]
