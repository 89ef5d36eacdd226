"""What the servers share: the application's defaults, its errors, and listening."""

import socket
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import Lifespan

from spanwright.errors import SpanwrightError, UsageError
from spanwright.formats.tables.records import to_json
from spanwright.io.database import Conflict
from spanwright.web.guard import Access, Guard

_FAULTS_SHOWN = 5


class Json(JSONResponse):
    """Also writes a text that holds half of a surrogate pair."""

    def render(self, content: Any) -> bytes:
        return to_json(content)


def new_app(
    title: str,
    access: Access,
    *,
    openapi: bool,
    lifespan: Lifespan[FastAPI],
    is_public: Callable[[str], bool] = lambda path: False,
) -> FastAPI:
    app = FastAPI(
        title=title,
        version=version("spanwright"),
        openapi_url="/openapi.json" if openapi else None,
        # These two pages load their scripts from the internet, and telemetry records request bodies.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        default_response_class=Json,
        lifespan=lifespan,
    )
    app.add_middleware(Guard, access=access, is_public=is_public)

    @app.exception_handler(SpanwrightError)
    def explain(_: Request, error: SpanwrightError) -> Json:
        return Json({"detail": str(error)}, 409 if isinstance(error, Conflict) else 422)

    @app.exception_handler(HTTPException)
    def explain_refusal(_: Request, error: HTTPException) -> Json:
        causes: dict[type, str] = {
            UnicodeDecodeError: "The body is not UTF-8. Save or encode it so.",
            RecursionError: "The JSON is nested too deeply.",
        }
        detail = causes.get(type(error.__cause__), error.detail)
        return Json({"detail": detail}, error.status_code, error.headers)

    @app.exception_handler(RequestValidationError)
    def explain_invalid(_: Request, error: RequestValidationError) -> Json:
        # The default answer quotes the input, which proxies and clients then log.
        return Json({"detail": " ".join(map(_describe, error.errors()[:_FAULTS_SHOWN]))}, 422)

    return app


def _describe(fault: dict[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON: {fault['ctx']['error']} (character {fault['loc'][1]})."
    place = ".".join(str(part)[:40] for part in fault["loc"][1:]) or fault["loc"][0]
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}."


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A listening socket and its address. Port 0 takes any free port."""
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --port or --host."
        ) from None
    # Connections inherit this. Without it a small answer waits 40 ms for the client's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if is_ipv6 else host
    return listener, f"http://{name}:{listener.getsockname()[1]}"


def run(app: FastAPI, listener: socket.socket) -> None:
    """Serve until interrupted. Requests are not logged, because an address may hold the token."""
    config = uvicorn.Config(app, log_level="warning", access_log=False, server_header=False, ws="none")
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
