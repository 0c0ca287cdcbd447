"""Rolls back a canary that is clearly worse. Several audit services may do so at once, to the same effect."""

import asyncio
import logging
import time
from collections.abc import Mapping
from typing import NoReturn

from sqlalchemy import Engine

from planbus.canary.judging import Verdict, judge
from planbus.canary.labels import Labels
from planbus.canary.records import Canary, Closure
from planbus.canary.tally import Tally
from planbus.clock import now_ms
from planbus.space import Space
from planbus.trail.reading import Trail

log = logging.getLogger("planbus")

PAUSE_SECONDS = 1
REST_FACTOR = 9
"""It rests this many times as long as a look took, so a large canary cannot starve the sink."""


class Watch:
    def __init__(self, space: Space, engine: Engine) -> None:
        self._space, self._trail, self._labels = space, Trail(engine, space.settings.space), Labels(space)
        self._tallies: dict[str, Tally] = {}

    async def run(self) -> NoReturn:
        catalog = self._space.catalog
        while True:
            began = time.monotonic()
            watched = [c for c in catalog.canaries.values() if c.auto_rollback and catalog.running(c.pack)]
            self._tallies = {c.id: self._tallies.get(c.id) or Tally(self._trail) for c in watched}
            for canary in watched:
                try:
                    await self._look(canary)
                except Exception:  # history must go on being stored, whatever is wrong here
                    log.exception("cannot judge the canary of %s; trying again", canary.pack)
            await asyncio.sleep(min(PAUSE_SECONDS + REST_FACTOR * (time.monotonic() - began), 60))

    async def _look(self, canary: Canary) -> None:
        catalog = self._space.catalog
        verdict = await asyncio.to_thread(self._judge, canary, await self._labels.read())
        if verdict.finding == "worse":
            await catalog.catch_up()  # a person may have ended it during the look
            if (running := catalog.running(canary.pack)) and running.id == canary.id:
                log.warning("rolled back the canary of %s: %s", canary.pack, verdict.reason)
                catalog.close_canary(canary, Closure("rolled_back", now_ms(), "planbus", verdict.reason))
                await self._space.bus.acknowledged()

    def _judge(self, canary: Canary, labels: Mapping[str, str]) -> Verdict:
        return judge(canary, self._tallies[canary.id].look(canary, now_ms()), labels)
