"""A task as the person who is chatting sees it: a text with its citations and cards, and nothing of the plan."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from typing import Any

from planbus.audit.masking import Mask
from planbus.core.facts import Accepted, Submitted
from planbus.core.pack import Pack
from planbus.core.plans import HANDOVER
from planbus.core.states import ENDED, SUCCEEDED
from planbus.core.views import iso_time
from planbus.phrases import phrase, translated
from planbus.shapes import Json
from planbus.streams import FLUSH_SECONDS, read_stream
from planbus.trail.reading import Trail
from planbus_services.gateway.conversations import Said
from planbus_services.gateway.site import Site
from planbus_services.gateway.wording import labels_of

OVER = ("answered", "failed")


@dataclass(slots=True)
class Seen:
    """`view` is None until the task's first record is stored."""

    said: Said
    pack: Pack
    mask: Mask = field(default_factory=Mask)
    view: Json | None = None
    seq: int = -1

    def turn(self) -> Json:
        said = self.said
        head = {"conversation": said.conversation, "task_id": said.task_id, "message": said.message}
        blank: Json = {"text": "", "citations": [], "cards": [], "confirm": None, "by_person": False}
        return head | {"at": iso_time(said.at), "state": "working"} | blank | (self._of(self.view) if self.view else {})

    def _of(self, view: Json) -> Json:
        mask, output = self.mask, view["output"]
        if view["state"] == SUCCEEDED:
            return {
                "state": "answered",
                "text": mask.text(text if isinstance(text := output.get("text"), str) else view["conclusion"]),
                "citations": mask.data(_objects(output.get("citations"))),
                "cards": mask.data(_objects(output.get("cards"))),
                "by_person": view["conclusion"] == HANDOVER,
            }
        if view["state"] in ENDED:
            return {"state": "failed", "text": phrase("failed", self.said.message, self.pack)}
        for ticket in view["tickets"]:
            if ticket["kind"] == "write":
                return {"state": "confirming", "confirm": self._question(ticket)}
        for ticket in view["tickets"]:
            told = ticket.get("draft", {}).get("output", {}).get("text") if ticket["kind"] == "handover" else ""
            return {"state": "handover", "text": mask.text(told or phrase("handover", self.said.message, self.pack))}
        return {}

    def _question(self, ticket: Json) -> Json:
        name, arguments = ticket["write"]["tool"], ticket["write"]["arguments"]
        tool = self.pack.tools[name]
        shown = self.mask.data({key: value for key, value in arguments.items() if key not in tool.bind})
        labels = labels_of(tool, shown)
        about = {
            "tool": name,
            "description": translated(tool.description, self.said.message, self.pack),
            "arguments": {key: shown[key] for key in labels},
            "labels": {key: translated(label, self.said.message, self.pack) for key, label in labels.items()},
        }
        return {"ticket_id": ticket["ticket_id"], "subject": ticket["subject"]} | about


def _objects(value: Any) -> list[Json]:
    """A function agent may put anything under these keys."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def look(trail: Trail, pack: Pack, turns: Sequence[Said]) -> list[Seen]:
    listed = trail.find([said.task_id for said in turns])
    openings = trail.openings([item.uid for item in listed.values()])
    views = dict(zip(listed, trail.views(list(listed.values())), strict=True))

    def seen(said: Said) -> Seen:
        if (item := listed.get(said.task_id)) is None:
            return Seen(said, pack)
        view = views[said.task_id]
        own = trail.revisions[view["revision"]] if view["revision"] else pack
        return Seen(said, own, _mask(own, openings.get(item.uid)), view, item.seq)

    return [seen(said) for said in turns]


def _mask(pack: Pack, first: Submitted | None) -> Mask:
    """What they typed themselves is no secret from them."""
    context = first.context if isinstance(first, Accepted) else {}
    return Mask([pack], {name: value for name, value in context.items() if name not in ("message", "history")})


async def follow(site: Site, pack: Pack, said: Said) -> AsyncGenerator[tuple[Json, Seen], None]:
    """The turn now and whenever it differs, until it is over. While a model writes, its text grows."""
    last: Json | None = None
    while True:
        (seen,) = await asyncio.to_thread(look, site.trail, pack, [said])
        turn = seen.turn()
        moved = asyncio.create_task(site.changes.until(said.task_id, lambda now: now.seq > seen.seq))  # noqa: B023
        try:
            while not moved.done():
                if is_written := turn["state"] == "working" and seen.view is not None:
                    written = await read_stream(site.space.store, pack.name, said.task_id)
                    turn = turn | {"text": seen.mask.unfinished(written)}
                if turn != last:
                    yield (last := turn), seen
                if turn["state"] in OVER:
                    return
                await asyncio.wait([moved], timeout=FLUSH_SECONDS if is_written else None)
        finally:
            moved.cancel()
