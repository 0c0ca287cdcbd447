"""Canaries, and the eval reports that are saved in a pack's folder."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from fastapi import HTTPException
from pydantic import Field

from planbus.canary import reports
from planbus.canary.records import Canary
from planbus.canary.releases import Releases
from planbus.canary.tally import Tally
from planbus.core.views import iso_time
from planbus.desk import RefusedError
from planbus.evals.reports import Report
from planbus.shapes import Json
from planbus_services.gateway.access import Caller, Editor, Operator
from planbus_services.gateway.routing import SERVERS_SECONDS, Body, api, promptly

MOST_REPORTS = 100

router = api("releases")


class Ramp(Body):
    percent: float = Field(ge=0, le=100)


class Closing(Body):
    reason: str = Field("", max_length=4000)


class Promotion(Closing):
    force: bool = Field(False, description="Even if the candidate is clearly worse.")


@router.get("/canaries")
async def canaries(caller: Operator) -> dict[str, list[Json]]:
    """Each pack's latest canary, with its two sides by day and the verdict."""
    latest = sorted(caller.space.catalog.canaries.values(), key=lambda canary: -canary.started_at)
    async with promptly(6 * SERVERS_SECONDS):
        return {"items": [msgspec.to_builtins(await _report(caller, canary)) for canary in latest]}


async def _report(caller: Caller, canary: Canary) -> reports.Report:
    tally = caller.site.keep("canary tally", lambda: Tally(caller.trail))
    return await Releases(caller.space, caller.name).report(canary, caller.trail, tally)


async def _canary(caller: Caller, pack: str) -> tuple[Releases, Canary]:
    await caller.space.catalog.catch_up()
    if pack not in caller.space.catalog.canaries:
        raise HTTPException(404, f"the pack {pack!r} has no canary; `planbus canary start` starts one")
    return Releases(caller.space, caller.name), caller.space.catalog.canaries[pack]


def _shown(canary: Canary, state: str) -> Json:
    return msgspec.structs.asdict(canary) | {"state": state}


@router.post("/packs/{pack:text}/canary/ramp")
async def ramp_canary(caller: Editor, pack: str, body: Ramp) -> dict[str, Any]:
    async with promptly():
        releases, canary = await _canary(caller, pack)
        return _shown(await releases.ramp(canary, body.percent), "running")


@router.post("/packs/{pack:text}/canary/promote")
async def promote_canary(caller: Editor, pack: str, body: Promotion = Promotion()) -> dict[str, Any]:  # noqa: B008
    async with promptly(6 * SERVERS_SECONDS):
        releases, canary = await _canary(caller, pack)
        report = await _report(caller, canary)
        if report.verdict.finding == "worse" and not report.closure and not body.force:
            raise RefusedError(f"{report.verdict.reason}; send `force` to promote it all the same")
        return _shown(await releases.promote(canary, body.reason), "promoted")


@router.post("/packs/{pack:text}/canary/rollback")
async def roll_back_canary(caller: Editor, pack: str, body: Closing = Closing()) -> dict[str, Any]:  # noqa: B008
    async with promptly():
        releases, canary = await _canary(caller, pack)
        return _shown(await releases.roll_back(canary, body.reason), "rolled_back")


def _saved(caller: Caller) -> dict[str, Path]:
    folders = caller.site.folders().items()
    files = {f"{pack}/{file.name}": file for pack, folder in folders for file in folder.glob("reports/*.json")}
    kept = [(name, file) for name, file in files.items() if file.is_file()]
    return dict(sorted(kept, key=lambda pair: -pair[1].stat().st_mtime))


def _read(file: Path) -> Json | None:
    with suppress(OSError, msgspec.MsgspecError):
        report: Json = msgspec.to_builtins(msgspec.json.decode(file.read_bytes(), type=Report))
        return report
    return None


@router.get("/evals")
async def evals(caller: Operator) -> dict[str, list[Json]]:
    """The latest files in each pack's `reports` folder, without their cases. `report` is null for any other file."""

    def row(name: str, file: Path) -> Json:
        brief = (report := _read(file)) and {key: value for key, value in report.items() if key != "cases"}
        return {"name": name, "saved_at": iso_time(round(file.stat().st_mtime * 1000)), "report": brief}

    return {"items": await asyncio.to_thread(lambda: [row(*pair) for pair in [*_saved(caller).items()][:MOST_REPORTS]])}


@router.get("/evals/{name:text}")
async def eval_report(caller: Operator, name: str) -> dict[str, Any]:
    if report := await asyncio.to_thread(lambda: (file := _saved(caller).get(name)) and _read(file)):
        return report
    raise HTTPException(
        404, f"there is no eval report {name!r}; `planbus eval --save PACK/reports/NAME.json` saves one"
    )
