"""What people do to a canary."""

import asyncio
import logging
import secrets
from collections.abc import Mapping
from typing import Any

from msgspec import structs

from planbus.canary.labels import Labels
from planbus.canary.records import Canary, Closure
from planbus.canary.reports import Report, make_report
from planbus.canary.tally import Tally
from planbus.catalog import revision_of
from planbus.client import Client
from planbus.clock import now_ms
from planbus.core.pack import Pack
from planbus.errors import PlanbusError
from planbus.evals.cases import as_label
from planbus.evals.revisions import must_have, rehearsal_of, with_single_agent
from planbus.space import Space
from planbus.trail.reading import Trail

log = logging.getLogger("planbus")


class Releases:
    """The catalog must have caught up."""

    def __init__(self, space: Space, actor: str) -> None:
        self._space, self._catalog, self._actor = space, space.catalog, actor

    def find(self, pack: str | None) -> Canary:
        """A pack's latest canary. The pack may go unnamed where only one can be meant."""
        canaries = self._catalog.canaries
        names = [pack] if pack else [name for name in canaries if self._catalog.running(name)] or list(canaries)
        if len(names) > 1:
            raise PlanbusError(f"several packs have a canary; add --pack with one of: {', '.join(names)}")
        if not names or names[0] not in canaries:
            raise PlanbusError(
                f"there is no canary{f' of {pack!r}' if pack else ''}; `planbus canary start` starts one"
            )
        return canaries[names[0]]

    async def start(
        self, pack: Pack, task_type: str | None, *, shadow: bool, single_agent: str, **settings: Any
    ) -> Canary:
        space, catalog = self._space, self._catalog
        if pack.name not in catalog.current:
            raise PlanbusError(f"the pack {pack.name} has no revision to compare with; use `planbus apply` first")
        if catalog.running(pack.name):
            raise PlanbusError(f"the pack {pack.name} has a canary running; promote it or roll it back first")
        stable = await catalog.need(catalog.current[pack.name])
        shared = [name for name in pack.tasks if name in stable.tasks]
        if task_type is None and len(shared) != 1:
            raise PlanbusError(f"add --type with a task type that both revisions have: {', '.join(shared) or 'none'}")
        task_type = must_have(task_type or shared[0], "task type, in both revisions, named", shared)
        if single_agent:
            pack = with_single_agent(pack, single_agent, [task_type])
        if revision_of(pack) == catalog.current[pack.name]:
            log.warning("the candidate is the stable revision; to try changed Python, give its function a new name")
        if added := sorted(pack.agents.keys() - stable.agents.keys()):
            log.warning("start workers for the new agents with `planbus serve agent`: %s", ", ".join(added))
        await space.bus.create(space.topics.declare(space.settings.partitions, [pack]))
        await Labels(space).create()
        canary = Canary(
            id=secrets.token_hex(4),
            pack=pack.name,
            task_type=task_type,
            stable=catalog.current[pack.name],
            candidate=catalog.publish_revision(pack),
            shadow=catalog.publish_revision(rehearsal_of(pack)) if shadow else "",
            single_agent=single_agent,
            started_at=now_ms(),
            started_by=self._actor,
            **settings,
        )
        catalog.publish_canary(canary)
        return await self._settle(canary)

    async def ramp(self, canary: Canary, percent: float) -> Canary:
        self._must_run(canary)
        self._catalog.publish_canary(structs.replace(canary, percent=percent))
        return await self._settle(canary)

    async def promote(self, canary: Canary, reason: str) -> Canary:
        self._must_run(canary)
        if canary.single_agent:
            raise PlanbusError("a single-agent side is for comparing; to keep it, write it in the pack and apply that")
        self._catalog.make_current(canary.pack, canary.candidate)
        self._catalog.close_canary(canary, Closure("promoted", now_ms(), self._actor, reason))
        return await self._settle(canary)

    async def roll_back(self, canary: Canary, reason: str) -> Canary:
        """It also takes back a promotion, for as long as nothing else has been applied."""
        closure = self._catalog.closures.get(canary.id)
        if closure and closure.state == "promoted" and self._catalog.current[canary.pack] == canary.candidate:
            self._catalog.make_current(canary.pack, canary.stable)
        else:
            self._must_run(canary)
        self._catalog.close_canary(canary, Closure("rolled_back", now_ms(), self._actor, reason))
        return await self._settle(canary)

    async def label(self, trail: Trail, labels: Mapping[str, str]) -> None:
        """All of them or, if one is wrong, none."""
        known, checked = trail.find(list(labels)), {}
        for task_id, label in labels.items():
            if task_id not in known:
                raise PlanbusError(f"there is no task {task_id!r} to label; `planbus tasks` lists them")
            task = trail.task(known[task_id].uid)
            task_type = trail.revisions[task.revisions[0]].tasks.get(task.task_type) if task.revisions else None
            try:
                checked[task_id] = as_label(label, task_type.conclusions if task_type else ())
            except ValueError as error:
                raise PlanbusError(f"task {task_id!r}: {error}") from None
        topic = Labels(self._space)
        await topic.create()
        await topic.add(checked)

    async def report(self, canary: Canary, trail: Trail, tally: Tally | None = None) -> Report:
        """With the tally of an earlier report, it reads only the tasks that have moved."""
        if self._space.settings.kafka:
            await Client(self._space).caught_up("audit", patience=3)
        closure = self._catalog.closures.get(canary.id)
        sides = await asyncio.to_thread((tally or Tally(trail)).look, canary, now_ms(), closure.at if closure else None)
        return await asyncio.to_thread(make_report, canary, closure, sides, await Labels(self._space).read())

    def _must_run(self, canary: Canary) -> None:
        if not self._catalog.running(canary.pack):
            closure = self._catalog.closures.get(canary.id)
            how = f"{closure.state.replace('_', ' ')} by {closure.by}" if closure else "superseded"
            raise PlanbusError(f"the canary of {canary.pack} has ended: it was {how}")

    async def _settle(self, canary: Canary) -> Canary:
        await self._space.bus.acknowledged()
        await self._catalog.catch_up()
        return self._catalog.canaries[canary.pack]
