"""Serving a page: its own files, and the scripts and styles in ``static/`` that all pages share."""

from pathlib import Path
from typing import Annotated

import regex
from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import FileResponse
from pydantic import AfterValidator, Field
from starlette.types import Lifespan

from spanwright.web.guard import Access
from spanwright.web.server import new_app

_WEB = Path(__file__).parent
# Stated here because Windows' registry can tell Python that a script is plain text.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def _checked_line(text: str) -> str:
    if regex.search(r"[\p{Cc}\p{Cs}]", line := " ".join(text.split())) or not line:
        raise ValueError("it is empty, or holds a character that is not text")
    return line


# Fields of a request. What goes into a file or a database must be read back the same.
Line = Annotated[str, AfterValidator(_checked_line)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
RequestId = Annotated[str, Field(pattern=r"^[0-9a-z-]{1,64}$")]


def page_app(name: str, access: Access, lifespan: Lifespan[FastAPI]) -> FastAPI:
    """Make an application that serves the page in ``web/NAME/static``. Addresses mirror the folders."""
    own = _WEB / name / "static"
    assets = {
        f"/{file.relative_to(_WEB).as_posix()}": file
        for file in (*(_WEB / "static").iterdir(), *own.iterdir())
        if file.suffix in _MEDIA_TYPES
    }
    # The scripts and styles are the same for everyone, and a browser sends no token for them.
    app = new_app(
        f"Spanwright {name}", access, openapi=False, lifespan=lifespan, is_public=assets.__contains__
    )

    @app.get("/")
    def page() -> FileResponse:
        return FileResponse(own / "index.html", media_type="text/html")

    @app.get("/static/{_}")
    @app.get(f"/{name}/static/{{_}}")
    def asset(request: Request) -> FileResponse:
        file = assets.get(request.scope["path"])
        if file is None:
            raise HTTPException(404)
        return FileResponse(file, media_type=_MEDIA_TYPES[file.suffix])

    return app
