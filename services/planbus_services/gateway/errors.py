"""Every error in one shape, which OpenAI's clients read too. A browser that asked for a page gets a page."""

import logging
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from planbus.core.codec import encode
from planbus.core.limits import clip
from planbus.desk import RefusedError, UnansweredError
from planbus.errors import DependencyError, PlanbusError
from planbus.submissions import RefusedTaskError
from planbus.tokens import UnknownTokenError
from planbus.trail.database import OUTAGES
from planbus.trail.reading import UnknownTaskError

log = logging.getLogger("planbus")

STATUSES: dict[type[Exception], int] = {
    UnknownTaskError: 404,
    UnknownTokenError: 404,
    RefusedError: 409,
    RefusedTaskError: 422,
    UnansweredError: 504,
    DependencyError: 503,
    PlanbusError: 400,
    ClientDisconnect: 400,
}


def explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, str(error.detail)
    if isinstance(error, RequestValidationError):
        problems = (f"{'.'.join(map(str, p['loc'][1:] or p['loc']))}: {p['msg']}" for p in error.errors()[:5])
        return 422, "; ".join(problems)
    if isinstance(error, OUTAGES):
        log.warning("cannot reach the database (%s)", str(error.orig).partition("\n")[0])
        return 503, "the database cannot be reached; try again shortly"
    known = (STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES)
    status = next(known, 500)
    return status, str(error) if status != 500 else "the gateway failed; its log says why"


async def answer_error(request: Request, error: Exception) -> Response:
    status, message = explain(error)
    message = clip(message, 4000).encode(errors="replace").decode()
    response: Response
    if "text/html" in request.headers.get("accept", ""):
        response = request.app.state.error_page(request, status, message)
    else:
        body = encode({"error": {"message": message, "code": HTTPStatus(status).name.lower()}})
        response = Response(body, status, media_type="application/json")
    response.headers.update(getattr(error, "headers", None) or {})
    return response


def handle_errors(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, *OUTAGES, *STATUSES, Exception):
        app.add_exception_handler(kind, answer_error)
