"""How the system is doing, and who may use it."""

import asyncio
from datetime import UTC, datetime, time, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from planbus_services.gateway import keys, operations, releases
from planbus_services.gateway.access import Admin, Operator
from planbus_services.gateway.console.pages.tasks import count_groups
from planbus_services.gateway.console.rendering import show

COUNTED = ("tasks", "needed_person", "failures", "input_tokens", "output_tokens", "cost")

router = APIRouter()


@router.get("/operations")
async def health_page(request: Request, caller: Operator) -> Response:
    counts, backlog, dependencies = await asyncio.gather(
        count_groups(caller), operations.backlog(caller), operations.dependencies(caller)
    )
    values = {"counts": counts, "backlog": backlog["items"], "dependencies": dependencies["items"]}
    return await show(request, caller, "operations", "operations/health.html", **values)


@router.get("/operations/usage")
async def usage_page(request: Request, caller: Operator, days: Annotated[int, Query(ge=1, le=90)] = 7) -> Response:
    since = datetime.combine(datetime.now(UTC) - timedelta(days - 1), time.min, UTC)
    usage = await operations.usage(caller, since=since)
    rows = {row["day"]: row for row in usage["day"]}
    quiet = dict.fromkeys(COUNTED, 0) | {"p50_ms": None, "p95_ms": None}
    dates = [(since + timedelta(number)).date().isoformat() for number in range(days)]
    daily = [rows.get(date, quiet) | {"label": date[5:]} for date in dates]
    return await show(request, caller, "operations", "operations/usage.html", usage=usage, daily=daily, days=days)


@router.get("/operations/dead-letters")
async def dead_letters_page(request: Request, caller: Operator) -> Response:
    found = await operations.dead_letters(caller)
    values = {"letters": found["items"], "total": found["total"]}
    return await show(request, caller, "operations", "operations/dead_letters.html", **values)


@router.get("/operations/canaries")
async def canaries_page(request: Request, caller: Operator) -> Response:
    found = await releases.canaries(caller)
    return await show(request, caller, "operations", "operations/canaries.html", canaries=found["items"])


@router.get("/operations/evals")
async def evals_page(request: Request, caller: Operator, report: str = "") -> Response:
    saved = (await releases.evals(caller))["items"]
    values: dict[str, Any] = {"saved": saved}
    if name := report or next((file["name"] for file in saved if file["report"]), ""):
        whole = await releases.eval_report(caller, name)
        given = (answer for row in whole["confusion"].values() for answer in row)
        values |= {"name": name, "report": whole, "answers": list(dict.fromkeys([*whole["confusion"], *given]))}
    return await show(request, caller, "operations", "operations/evals.html", **values)


@router.get("/tokens")
async def tokens_page(request: Request, caller: Admin) -> Response:
    tokens = [token for token in (await keys.list_tokens(caller))["items"] if token["state"] == "active"]
    return await show(request, caller, "tokens", "tokens.html", tokens=tokens)
