"""The pages for people. They only read: each change goes through the JSON API."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from planbus_services.gateway.access import Anyone
from planbus_services.gateway.console.pages import chat, operations, task, tasks
from planbus_services.gateway.console.rendering import render
from planbus_services.gateway.console.texts import GATEWAY, catalogue


class Assets(StaticFiles):
    """A browser asks whether each has changed, so that an upgrade never leaves it with old scripts."""

    def file_response(self, *arguments: Any, **named: Any) -> Response:
        response = super().file_response(*arguments, **named)
        response.headers["Cache-Control"] = "no-cache"
        return response


def mount(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    @app.get("/console", include_in_schema=False)
    async def home(caller: Anyone) -> Response:
        return RedirectResponse("/console/tasks")

    @app.get("/console/static/zh.json", include_in_schema=False)
    async def texts(caller: Anyone) -> Response:
        """The file of this name, with the designer's texts added."""
        return JSONResponse(catalogue("zh"))

    for group in (tasks, task, chat, operations):
        app.include_router(group.router, prefix="/console", include_in_schema=False)
    app.mount("/console/static", Assets(directory=GATEWAY / "console/static"))
    app.mount("/console/designer-static", Assets(directory=GATEWAY / "designer/static", check_dir=False))


def error_page(request: Request, status: int, message: str) -> Response:
    template = "sign_in.html" if status == 401 else "error.html"
    return render(request, template, status=status, code=status, message=message)
