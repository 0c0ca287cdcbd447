"""Turns a template into a page, in the person's language and theme."""

from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader
from starlette.requests import Request
from starlette.responses import HTMLResponse

from planbus_services.gateway.console.formats import FILTERS, link
from planbus_services.gateway.console.texts import GATEWAY, language_of, translator


@cache
def environment(language: str) -> Environment:
    designer = PrefixLoader({"designer": FileSystemLoader(GATEWAY / "designer/templates")})
    loader = ChoiceLoader([FileSystemLoader([GATEWAY / "console/templates", GATEWAY / "console/static"]), designer])
    pages = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    pages.filters.update(FILTERS)
    pages.globals.update(t=translator(language), language=language, link=link)
    pages.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    return pages


def render(request: Request, template: str, /, *, status: int = 200, **values: Any) -> HTMLResponse:
    page = environment(language_of(request)).get_template(template)
    text = page.render(request=request, theme=request.cookies.get("planbus_theme", ""), **values)
    return HTMLResponse(text.encode(errors="replace"), status, {"Cache-Control": "no-store"})
