"""Route requests to the page's files, its calls and the report."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from leakbound.api.report import Report
from leakbound.api.review import Review
from leakbound.core.errors import InputError, LeakboundError
from leakbound.core.files import no_room
from leakbound.core.messages.defects import defect_report
from leakbound.server.calls import Answer, Ask, Calls, Join, Open, Reply, Skip
from leakbound.server.guard import NOTHING_ELSE, Guard

_STATIC = Path(__file__).with_name("static")
# Not `mimetypes`, which on Windows may call a script plain text, and a browser then refuses it.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_REPORT_POLICY = f"{NOTHING_ELSE}; style-src 'unsafe-inline'; img-src data:"


def app_of(review: Review, guidelines: str | None, secret: str) -> ASGIApp:
    def report(_: Request) -> Response:
        page = Report([review.result()]).html()
        return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})

    calls = Calls(review, guidelines)
    routes = [
        *(_file_route(path) for path in _STATIC.rglob("*") if path.suffix in _MEDIA_TYPES),
        Route("/report", report),
        _call_route(calls.setup, dict),
        _call_route(calls.join, Join),
        _call_route(calls.progress, Ask),
        _call_route(calls.open, Open),
        _call_route(calls.answer, Answer),
        _call_route(calls.reply, Reply),
        _call_route(calls.skip, Skip),
    ]
    handlers = {LeakboundError: _refused, msgspec.DecodeError: _malformed, Exception: _broken}
    return Guard(Starlette(routes=routes, exception_handlers=handlers), secret)


def _file_route(path: Path) -> Route:
    content, media_type = path.read_bytes(), _MEDIA_TYPES[path.suffix]

    async def send_file(_: Request) -> Response:
        return Response(content, media_type=media_type)

    return Route("/" + path.relative_to(_STATIC).as_posix().removesuffix("index.html"), send_file)


def _call_route(call: Callable[[Any], object], kind: type) -> Route:
    async def answer(request: Request) -> Response:
        given: Any = msgspec.json.decode(await request.body(), type=kind)
        reply = await run_in_threadpool(call, given)
        # Unlike msgspec, json can write half a surrogate pair, which a document may hold.
        return Response(json.dumps(msgspec.to_builtins(reply)), media_type="application/json")

    return Route(f"/api/{call.__name__}", answer, methods=["POST"])


def _refused(_: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 400 if isinstance(error, InputError) else 500)


def _malformed(_: Request, error: Exception) -> Response:
    return PlainTextResponse("That is not a request of the review page. Reload the page.", 400)


def _broken(_: Request, error: Exception) -> Response:
    return PlainTextResponse(str(no_room(error) or defect_report(error)), 500)
