"""Turns a template into a page, in the person's language and theme."""

import asyncio
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader
from starlette.requests import Request
from starlette.responses import HTMLResponse

from planbus_services.gateway.access import Caller
from planbus_services.gateway.console.formats import FILTERS, link
from planbus_services.gateway.console.plans import graph_nodes, plan_text, reach
from planbus_services.gateway.console.reasons import reteller
from planbus_services.gateway.console.texts import GATEWAY, language_of, translator
from planbus_services.gateway.wording import labels_of


@cache
def environment(language: str) -> Environment:
    designer = PrefixLoader({"designer": FileSystemLoader(GATEWAY / "designer/templates")})
    loader = ChoiceLoader([FileSystemLoader([GATEWAY / "console/templates", GATEWAY / "console/static"]), designer])
    pages = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    pages.filters.update(FILTERS, retold=reteller(language))
    pages.globals.update(t=translator(language), language=language, link=link)
    pages.globals.update(graph_nodes=graph_nodes, plan_text=plan_text, reach=reach, labels_of=labels_of)
    pages.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    return pages


def render(request: Request, template: str, /, *, status: int = 200, **values: Any) -> HTMLResponse:
    page = environment(language_of(request)).get_template(template)
    text = page.render(request=request, theme=request.cookies.get("planbus_theme", ""), **values)
    return HTMLResponse(text.encode(errors="replace"), status, {"Cache-Control": "no-store"})


async def show(request: Request, caller: Caller, section: str, template: str, /, **values: Any) -> HTMLResponse:
    """In a thread, since a large page would hold up the answers that this process is streaming."""
    return await asyncio.to_thread(render, request, template, caller=caller, section=section, **values)
