"""Puts the routes together."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute, iter_route_contexts

from planbus.telemetry.asgi import Observed
from planbus_services.gateway import (
    actions,
    chat,
    completions,
    console,
    designer,
    keys,
    knowledge,
    mcp,
    operations,
    packs,
    releases,
    sessions,
    submitting,
    tasks,
    webhooks,
)
from planbus_services.gateway.access import Allow, Reader
from planbus_services.gateway.errors import handle_errors
from planbus_services.gateway.gate import EMBED, HEALTH, Gate, brings_own_credential
from planbus_services.gateway.site import Site

GROUPS = (
    sessions, keys, submitting, webhooks, tasks, actions, completions, mcp, chat,
    packs, knowledge, operations, releases,
)  # fmt: skip


def create_app(site: Site) -> FastAPI:
    app = FastAPI(
        title="planbus",
        version=version("planbus"),
        openapi_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        # Its spans would hold addresses, and so sign-in codes and the words that people search for.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.site, app.state.error_page = site, console.error_page
    app.add_middleware(Gate, site)
    app.add_middleware(Observed, space=site.space.settings.space)
    handle_errors(app)

    @app.get(HEALTH, tags=["operations"], openapi_extra={"security": []})
    async def health() -> dict[str, str]:
        """Whether this replica is serving. It needs no token."""
        return {"status": "ok"}

    @app.get("/openapi.json", include_in_schema=False)
    def describe(caller: Reader) -> dict[str, Any]:
        document = app.openapi()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return document | {"security": [{"token": []}]}

    for group in GROUPS:
        app.include_router(group.router)
    app.mount(EMBED + "{token}", console.Assets(directory=Path(__file__).with_name("console") / "static"))
    console.mount(app)
    designer.mount(app)
    for method, path, rules in routes_of(app):
        assert rules or brings_own_credential(path), f"{method} {path} must take a caller, such as `Reader`"
    return app


def routes_of(app: FastAPI) -> Iterator[tuple[str, str, list[Allow]]]:
    """Each route's method and path, and the roles that it asks for."""
    for route in iter_route_contexts(app.routes):
        if isinstance(route.original_route, APIRoute):
            for method in sorted(route.methods or ()):
                yield method, route.path_format or "", list(_rules(route.dependant))


def _rules(dependant: Dependant) -> Iterator[Allow]:
    for dependency in dependant.dependencies:
        yield from [dependency.call] if isinstance(dependency.call, Allow) else _rules(dependency)
