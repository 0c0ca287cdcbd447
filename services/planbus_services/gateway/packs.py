"""What is published: packs, their task types and their revisions."""

from typing import Any

from fastapi import HTTPException

from planbus.core.pack import Pack, TaskType
from planbus.core.views import iso_time
from planbus.pack.editing.publications import Publications
from planbus.shapes import Json
from planbus_services.gateway.access import Operator, Reader
from planbus_services.gateway.routing import api, promptly

router = api("packs", "/v1/packs")


def fields_of(pack: Pack, kind: TaskType) -> list[str]:
    """The context fields that the planner or some agent of this type reads."""
    agents = [*pack.agents_of(kind), *filter(None, [kind.reviewer])]
    return list(dict.fromkeys([*kind.planner_fields, *(name for a in agents for name in pack.agents[a].fields)]))


@router.get("")
async def list_packs(caller: Reader) -> dict[str, list[Json]]:
    return {"items": [await show_pack(caller, name) for name in sorted(caller.site.packs())]}


@router.get("/{pack:text}")
async def show_pack(caller: Reader, pack: str) -> dict[str, Any]:
    """What can be asked of a pack, at the revision that new tasks get."""
    found = caller.site.pack(pack)
    return {
        "name": pack,
        "description": found.description,
        "revision": caller.space.catalog.current[pack],
        "chat": found.chat is not None,
        "knowledge": list(found.knowledge),
        "task_types": [
            {"name": name, "fields": fields_of(found, kind)}
            | kind.model_dump(include={"goal", "description", "conclusions"})
            for name, kind in found.tasks.items()
        ],
    }


@router.get("/{pack:text}/revisions")
async def list_revisions(caller: Reader, pack: str) -> dict[str, list[Json]]:
    """The latest first. `actor` is empty for one that was applied from a file."""
    caller.site.pack(pack)
    publications = caller.site.keep("publications", lambda: Publications(caller.space))
    async with promptly():
        await publications.catch_up()
    current = caller.space.catalog.current[pack]
    rows = [
        {
            "revision": p.revision,
            "current": p.revision == current,
            "at": iso_time(p.at),
            "actor": p.actor,
            "note": p.note,
        }
        for p in publications.history(pack)
    ]
    return {"items": rows}


@router.get("/{pack:text}/revisions/{revision}")
async def show_revision(caller: Operator, pack: str, revision: str) -> dict[str, Any]:
    """The whole pack, with its defaults written out. It holds the names of secrets, and never their values."""
    found = caller.space.catalog.revisions.get(revision)
    if found is None or found.name != pack:
        raise HTTPException(404, f"the pack {pack!r} has no revision {revision!r}")
    return found.model_dump(mode="json")
