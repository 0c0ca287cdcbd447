"""The documents of a published pack's knowledge bases."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from fastapi import HTTPException, UploadFile
from pydantic import Field

from planbus.core.pack import Search
from planbus.core.pack.knowledge import Strategy
from planbus.knowledge.files import Source
from planbus.shapes import Json
from planbus_services.gateway.access import Caller, Editor, Reader
from planbus_services.gateway.routing import Body, api
from planbus_services.gateway.site import Site

if TYPE_CHECKING:
    from planbus.knowledge.base import Base
    from planbus.knowledge.library import Library

router = api("knowledge", "/v1/packs/{pack:text}/knowledge/{base:text}")


class Question(Body):
    query: str = Field(min_length=1, max_length=4000)
    strategy: Strategy = "hybrid"
    top_k: int = Field(5, ge=1, le=1000)
    min_score: Annotated[float, Field(ge=0, le=1)] | None = None
    where: dict[str, str | int | float | bool] = Field({})


def library_of(site: Site) -> "Library":
    from planbus.knowledge.library import Library  # it brings numpy, which most gateways never need

    def make() -> Library:
        library = Library(site.space.settings)
        site.closing.push_async_callback(library.close)
        return library

    return site.keep("library", make)


@asynccontextmanager
async def saved(files: Sequence[UploadFile]) -> AsyncIterator[list[Source]]:
    """An upload's name is only its document's name, and never a path on this machine."""

    def save(number: int, upload: UploadFile) -> Source:
        with (path := Path(folder, str(number))).open("wb") as file:
            shutil.copyfileobj(upload.file, file)
        return Source(PureWindowsPath(upload.filename or "").name, path)

    with tempfile.TemporaryDirectory(prefix="planbus-") as folder:
        yield [await asyncio.to_thread(save, *pair) for pair in enumerate(files)]


def _base(caller: Caller, pack: str, base: str) -> "Base":
    site, found = caller.site, caller.site.pack(pack)
    if base not in found.knowledge:
        raise HTTPException(
            404, f"the pack {pack} has no base {base!r}; it has: {', '.join(found.knowledge) or 'none'}"
        )
    return library_of(site).base(found, site.folders().get(pack), base)


@router.get("/documents")
async def list_documents(caller: Reader, pack: str, base: str) -> dict[str, list[Json]]:
    return {"items": msgspec.to_builtins(await _base(caller, pack, base).documents())}


@router.post("/documents")
async def add_documents(caller: Editor, pack: str, base: str, files: list[UploadFile]) -> dict[str, Any]:
    """A file replaces the one of the same name. `problems` names those that were refused; the others were added."""
    found = _base(caller, pack, base)
    async with saved(files) as sources:
        report: Json = msgspec.to_builtins(await found.add(sources))
    if len(report["problems"]) >= len(files) and not any(report[n] for n in ("added", "changed", "unchanged")):
        raise HTTPException(422, "; ".join(report["problems"]))
    return report


@router.delete("/documents/{document:text}", status_code=204)
async def remove_document(caller: Editor, pack: str, base: str, document: str) -> None:
    await _base(caller, pack, base).remove([document])


@router.post("/search")
async def search_base(caller: Reader, pack: str, base: str, body: Question) -> dict[str, list[Json]]:
    """The passages that an agent with these settings would be given."""
    found = _base(caller, pack, base)
    hits = await found.search(body.query, Search(base=base, **body.model_dump(exclude={"query"})))
    return {"items": msgspec.to_builtins(hits)}
