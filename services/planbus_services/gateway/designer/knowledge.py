"""Endpoints for the knowledge bases of a draft."""

import time
from typing import TYPE_CHECKING, Annotated

import msgspec
from fastapi import Body, UploadFile

from planbus.core.pack import Search
from planbus.pack.editing import trials
from planbus.pack.editing.outline import Json
from planbus_services.gateway.access import Caller, Editor
from planbus_services.gateway.designer.state import API, studio_of
from planbus_services.gateway.knowledge import Question, library_of, saved
from planbus_services.gateway.routing import api

if TYPE_CHECKING:
    from planbus.knowledge.base import Base

MOST_SHOWN = 200
Ids = Annotated[list[str], Body(embed=True)]

router = api("designer", API + "/{pack:text}/knowledge/{base:text}")


async def _drafted(caller: Caller, pack: str, base: str) -> "Base":
    studio = studio_of(caller)
    return library_of(caller.site).base(await studio.searchable(pack), studio.folder_of(pack), base)


async def _stored(caller: Caller, pack: str, base: str) -> "Base":
    """Live tasks search these documents, so they are indexed by the published settings where there are any."""
    studio = studio_of(caller)
    await studio.publications.catch_up()
    if base in (live := caller.site.pack(pack)).knowledge:
        return library_of(caller.site).base(live, studio.folder_of(pack), base)
    return await _drafted(caller, pack, base)


def _search(base: str, question: Question) -> Search:
    return Search(base=base, **question.model_dump(exclude={"query"}))


@router.get("/documents")
async def list_drafted_documents(caller: Editor, pack: str, base: str, q: str = "") -> Json:
    stored = await _stored(caller, pack, base)
    found = [d for d in await stored.documents() if q.casefold() in f"{d.id} {d.title} {d.source}".casefold()]
    found.sort(key=lambda document: (document.shipped, -document.updated_at))
    items = msgspec.to_builtins(found[:MOST_SHOWN])
    return {"items": items, "total": len(found), "outdated": await stored.needs_reindex()}


@router.post("/documents")
async def upload_documents(caller: Editor, pack: str, base: str, files: list[UploadFile]) -> Json:
    stored = await _stored(caller, pack, base)
    async with saved(files) as sources:
        return msgspec.structs.asdict(await stored.add(sources))


@router.get("/passages")
async def list_passages(caller: Editor, pack: str, base: str, document: str) -> Json:
    found = await (await _stored(caller, pack, base)).chunks(document)
    return {"items": msgspec.to_builtins(found[:MOST_SHOWN]), "total": len(found)}


@router.post("/enable")
async def enable_documents(caller: Editor, pack: str, base: str, ids: Ids, enabled: Annotated[bool, Body()]) -> None:
    await (await _stored(caller, pack, base)).set_enabled(ids, enabled)


@router.post("/remove")
async def remove_documents(caller: Editor, pack: str, base: str, ids: Ids) -> None:
    await (await _stored(caller, pack, base)).remove(ids)


@router.post("/reindex")
async def index_again(caller: Editor, pack: str, base: str) -> None:
    await (await _stored(caller, pack, base)).reindex()


@router.post("/search")
async def search_draft(caller: Editor, pack: str, base: str, question: Question) -> Json:
    drafted, started = await _drafted(caller, pack, base), time.monotonic()
    hits = await drafted.search(question.query, _search(base, question))
    return {"items": msgspec.to_builtins(hits), "ms": round((time.monotonic() - started) * 1000)}


@router.post("/answer")
async def answer_from_draft(caller: Editor, pack: str, base: str, question: Question) -> Json:
    drafted = await studio_of(caller).searchable(pack)
    return {"task_id": await trials.start_answer(caller.space, drafted, _search(base, question), question.query)}
