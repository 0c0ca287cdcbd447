"""The designer: pages on which editors change a pack, and the JSON endpoints behind them."""

from dataclasses import asdict

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from planbus.pack.editing.changes import ConflictError
from planbus.pack.editing.guard import EditorSettings
from planbus.pack.editing.review import UnfitError
from planbus.pack.editing.studio import UnknownPackError
from planbus_services.gateway.designer import editing, knowledge, pages, trying
from planbus_services.gateway.errors import answer_error


def mount(app: FastAPI) -> None:
    EditorSettings().grants()  # a mistake in the setting stops the start, and not the first edit
    for group in (editing, trying, knowledge):
        app.include_router(group.router, include_in_schema=False)
    app.include_router(pages.router, prefix="/console/designer", include_in_schema=False)
    for kind in (UnfitError, ConflictError, UnknownPackError):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    if not isinstance(error, UnfitError):
        return await answer_error(request, HTTPException(409 if isinstance(error, ConflictError) else 404, str(error)))
    status, code = (403, "forbidden") if error.remarks[0].level == "refusal" else (422, "unprocessable_entity")
    problems = [asdict(remark) for remark in error.remarks[:100]]
    return JSONResponse({"error": {"message": str(error), "code": code}, "problems": problems}, status)
