"""What the designer's pages and endpoints share."""

import asyncio
from dataclasses import asdict
from typing import Any

from planbus.pack.editing.changes import by_names
from planbus.pack.editing.outline import read
from planbus.pack.editing.review import faults, refusals
from planbus.pack.editing.studio import Studio
from planbus_services.gateway.access import Caller

API = "/console/designer/api/packs"
MOST_PROBLEMS = 200


def studio_of(caller: Caller) -> Studio:
    site = caller.site
    return site.keep("studio", lambda: Studio(site.space, site.folders()))


async def state_of(caller: Caller, pack: str) -> dict[str, Any]:
    """The draft, and all that is wrong with it."""
    studio = studio_of(caller)
    draft, live, allowance = await studio.draft(pack), await studio.live(pack), studio.allowance(pack)
    remarks = await asyncio.to_thread(lambda: refusals(draft.text, pack, allowance) + faults(draft.text))
    current = caller.site.pack(pack)
    return {
        "pack": pack,
        "revision": caller.space.catalog.current[pack],
        "canary": bool(caller.space.catalog.running(pack)),
        "version": draft.version,
        "changed": draft.text != draft.base,
        "stale": draft.base != live,
        "published": {"agents": list(current.agents), "tasks": list(current.tasks)},
        "document": by_names(read(draft.text)[0]),
        "problems": [asdict(remark) for remark in remarks[:MOST_PROBLEMS]],
    }
