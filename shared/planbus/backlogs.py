"""For each service and agent, the records that it has not finished."""

import asyncio
from typing import Any

from planbus.bus.topics import ROLES, agent_service
from planbus.space import Space


async def backlogs(space: Space) -> list[dict[str, Any]]:
    catalog, topics = space.catalog, space.topics
    await catalog.catch_up()

    async def row(label: str, pack: str | None, name: str) -> dict[str, Any]:
        backlog = await space.bus.backlog(topics.source(name), topics.group(name))
        return {"service": label, "pack": pack, "backlog": backlog}

    services: list[tuple[str, str | None, str]] = [(n, None, n) for n in ("intake", "orchestrator", "audit", *ROLES)]
    for pack, revision in list(catalog.current.items()):
        services += [(f"agent.{a}", pack, agent_service(pack, a)) for a in (await catalog.need(revision)).workers]
    return await asyncio.gather(*(row(*service) for service in services))
