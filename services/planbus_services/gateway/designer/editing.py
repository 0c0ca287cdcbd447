"""Endpoints that change a pack's draft, and publish it."""

import asyncio
from typing import Annotated

from fastapi import Body, Form, Response, UploadFile

from planbus.errors import PlanbusError
from planbus.pack.editing.changes import Change, applied
from planbus.pack.editing.drafts import Draft
from planbus.pack.editing.importing import without_own_variables
from planbus.pack.editing.outline import Json, read
from planbus.pack.editing.patching import rewrite
from planbus.pack.editing.studio import Published
from planbus.text import read_text
from planbus.tools.adding import with_tools
from planbus.tools.importing import read_definitions
from planbus_services.gateway.access import Editor
from planbus_services.gateway.designer.state import API, state_of, studio_of
from planbus_services.gateway.knowledge import saved
from planbus_services.gateway.routing import api

Text = Annotated[str, Body(embed=True)]
Line = Annotated[str, Body(max_length=500)]
Coordinate = Annotated[float, Body(ge=-1e6, le=1e6)]

router = api("designer", API)


@router.post("")
async def create_pack(caller: Editor, name: Text, description: Line = "") -> Published:
    return await studio_of(caller).create(name, description, caller.name)


@router.get("/{pack:text}")
async def show_draft(caller: Editor, pack: str) -> Json:
    return await state_of(caller, pack)


@router.patch("/{pack:text}")
async def change_draft(caller: Editor, pack: str, changes: Annotated[list[Change], Body(embed=True)]) -> Json:
    def edit(draft: Draft) -> str:
        return rewrite(draft.text, applied(read(draft.text)[0], changes, draft.actor))

    await studio_of(caller).edit(pack, caller.name, edit)
    return await state_of(caller, pack)


@router.get("/{pack:text}/text")
async def show_text(caller: Editor, pack: str) -> Json:
    studio = studio_of(caller)
    draft = await studio.draft(pack)
    return {"text": draft.text, "version": draft.version, "live": await studio.live(pack)}


@router.get("/{pack:text}/pack.yaml")
async def download(caller: Editor, pack: str) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="pack.yaml"'}
    return Response((await studio_of(caller).draft(pack)).text, headers=headers, media_type="application/yaml")


@router.put("/{pack:text}/text")
async def replace_text(caller: Editor, pack: str, text: Text, version: Text) -> Json:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    draft = await studio_of(caller).edit(pack, caller.name, lambda draft: text, version)
    # The version of what this editor has, which another's next change must not hide.
    return await state_of(caller, pack) | {"version": draft.version}


@router.post("/{pack:text}/import")
async def import_tools(caller: Editor, pack: str, file: UploadFile, base_url: Annotated[str, Form()] = "") -> Json:
    """The document is sent, and never fetched, so it can name no address or file for the gateway to open."""
    async with saved([file]) as (source,):
        try:
            text = await asyncio.to_thread(read_text, source.path)
        except PlanbusError as error:
            raise PlanbusError(str(error).replace(str(source.path), source.name)) from None
    imported = await asyncio.to_thread(read_definitions, text, base_url or None)
    imported = without_own_variables(imported, studio_of(caller).allowance(pack).choices()["tool_hosts"])

    def edit(draft: Draft) -> str:
        return rewrite(draft.text, with_tools(read(draft.text)[0], imported.tools, replace=True)[0])

    await studio_of(caller).edit(pack, caller.name, edit)
    return {"tools": list(imported.tools), "notes": imported.notes}


@router.put("/{pack:text}/places")
async def place_nodes(
    caller: Editor, pack: str, task_type: Line, places: dict[str, tuple[Coordinate, Coordinate]]
) -> None:
    studio = studio_of(caller)
    if task_type in (read((await studio.draft(pack)).text)[0].get("tasks") or ()):
        await studio.drafts.place(pack, task_type, places)


@router.post("/{pack:text}/discard")
async def discard_draft(caller: Editor, pack: str, version: Text) -> None:
    await studio_of(caller).discard(pack, version)


@router.post("/{pack:text}/update")
async def update_draft(caller: Editor, pack: str) -> Json:
    return {"clashes": await studio_of(caller).update(pack, caller.name)}


@router.post("/{pack:text}/publish")
async def publish_draft(caller: Editor, pack: str, version: Text, note: Line = "") -> Published:
    return await studio_of(caller).publish(pack, caller.name, version, note)


@router.post("/{pack:text}/rollback")
async def roll_back(caller: Editor, pack: str, to: Text, current: Text) -> Published:
    return await studio_of(caller).roll_back(pack, caller.name, to, current)
