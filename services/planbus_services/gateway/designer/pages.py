"""The designer's pages. Each lists what the draft holds, and a module of the same name edits it."""

import asyncio
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from planbus.knowledge.files import SUFFIXES
from planbus.memory import Memories, users_with_memories
from planbus.pack.editing.review import pack_in
from planbus_services.gateway.access import Caller, Editor
from planbus_services.gateway.console.rendering import render
from planbus_services.gateway.designer import hints
from planbus_services.gateway.designer.state import state_of, studio_of

LISTS = ("agents", "knowledge", "tools", "models", "tasks")
MOST_USERS = 200

router = APIRouter()


def address(pack: str, page: str, name: str | None = None) -> str:
    return f"/console/designer/{quote(pack, safe='')}/{page}" + (f"?name={quote(name, safe='')}" if name else "")


@router.get("")
async def list_designs(request: Request, caller: Editor) -> Response:
    studio = studio_of(caller)
    await studio.publications.catch_up()
    packs = caller.site.packs()
    drafts = dict(zip(packs, await asyncio.gather(*map(studio.drafts.read, packs)), strict=True))
    values: dict[str, Any] = {"packs": packs, "drafts": drafts, "address": address}
    return render(request, "designer/packs.html", caller=caller, section="designer", **values)


@router.get("/{pack:text}")
async def open_design(caller: Editor, pack: str) -> Response:
    return RedirectResponse(address(caller.site.pack(pack).name, "canvas"))


@router.get("/{pack:text}/{page}")
async def show_design(request: Request, caller: Editor, pack: str, page: str, name: str = "", q: str = "") -> Response:
    studio, state = studio_of(caller), await state_of(caller, pack)
    draft = await studio.draft(pack)
    drafted, live = pack_in(draft.text), caller.site.pack(pack)
    values: dict[str, Any] = {}
    match page:
        case "canvas":
            names = [key for key, task_type in drafted.tasks.items() if task_type.playbook is not None]
            name = name if name in names else next(iter(names), "")
            values, state["places"] = {"names": names}, (await studio.drafts.places(pack)).get(name, {})
        case _ if page in LISTS:
            entries = getattr(drafted, page)
            name = name if name in entries else next(iter(entries), "")
            values = {"entries": entries, "is_live": name in getattr(live, page)}
        case "memory":
            values = await _memories(caller, pack, name, q)
        case "revisions":
            values = await _revisions(caller, pack, name)
        case "yaml":
            values, state["version"] = {"text": draft.text}, draft.version
        case _ if page != "settings":
            raise HTTPException(404, "there is no such page")
    state |= {"name": name, "page": page, "choices": studio.allowance(pack).choices()}
    state |= {"defaults": hints.defaults(), "suffixes": list(SUFFIXES)}
    if page in ("canvas", "agents"):
        state["samples"] = await asyncio.to_thread(hints.samples, studio.folder_of(pack))
    values |= {"state": state, "pack": pack, "page": page, "name": name, "address": address, "wide": True}
    template = "entries" if page in LISTS else page
    return render(request, f"designer/{template}.html", caller=caller, section="designer", **values)


async def _memories(caller: Caller, pack: str, user: str, query: str) -> dict[str, Any]:
    store = caller.space.store
    users = sorted(name for name in await users_with_memories(store, pack) if query.casefold() in name.casefold())
    user = user or next(iter(users), "")
    memories = await Memories(store, pack, user).list() if user else []
    return {"users": users[:MOST_USERS], "total": len(users), "user": user, "memories": memories, "query": query}


async def _revisions(caller: Caller, pack: str, chosen: str) -> dict[str, Any]:
    studio = studio_of(caller)
    history, revision = studio.publications.history(pack), caller.space.catalog.current[pack]
    current = next(found for found in history if found.revision == revision)
    shown = next((found for found in history if found.id == chosen), current)
    earlier = history[history.index(shown) + 1 :]
    return {
        "history": history,
        "current": current,
        "shown": shown,
        "text": await studio.text_at(shown),
        "before": await studio.text_at(earlier[0]) if earlier else "",
        "live_text": await studio.live(pack),
    }
