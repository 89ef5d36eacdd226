"""Who may call a server. The documents are confidential, and any page in a browser can reach loopback."""

import base64
import ipaddress
import secrets
import socket
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from spanwright.errors import UsageError

MEGABYTE = 1_000_000
_SHORTEST_TOKEN = 16
_HEADERS = [
    (b"cache-control", b"no-store"),
    (
        b"content-security-policy",
        b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        b"require-trusted-types-for 'script'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
]


@dataclass(frozen=True)
class Access:
    """Where a server listens, and what it asks of a request."""

    host: str = "127.0.0.1"
    token: str | None = None
    other_hosts: tuple[str, ...] = ()  # further names under which it may be called
    max_body_bytes: int = 10 * MEGABYTE

    def __post_init__(self) -> None:
        if self.token is None and not self.is_local:
            raise UsageError(
                f"Other machines could reach {self.host or 'that address'}, so it needs a token. Set "
                f"SPANWRIGHT_TOKEN to a secret of {_SHORTEST_TOKEN} characters or more, or leave out --host."
            )
        if self.token is not None and (
            len(self.token) < _SHORTEST_TOKEN or not all("!" <= each <= "~" for each in self.token)
        ):
            raise UsageError(
                f"A token needs {_SHORTEST_TOKEN} or more ASCII characters and no spaces. Make one with: "
                'python -c "import secrets; print(secrets.token_urlsafe())"'
            )

    @property
    def is_local(self) -> bool:
        return _is_loopback(self.host)

    def knows(self, name: str) -> bool:
        """Whether the server may be called by this name. Any other may be DNS rebinding by a web page."""
        if _is_loopback(name) or name in (each.lower() for each in (self.host, *self.other_hosts)):
            return True
        return not self.is_local and (_address(name) is not None or name == socket.gethostname().lower())


class Guard:
    """Middleware that turns a request away before its body is read."""

    def __init__(self, app: ASGIApp, access: Access, is_public: Callable[[str], bool]) -> None:
        self._app = app
        self._access = access
        self._is_public = is_public
        self._too_large = f"The body is over the limit of {access.max_body_bytes:,} bytes."

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_within_limit() -> Message:
            """A body need not announce its length."""
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self._access.max_body_bytes:
                raise HTTPException(413, self._too_large)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive_within_limit, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        access, headers = self._access, request.headers
        host, length = headers.get("host", "").lower(), headers.get("content-length", "")
        if not access.knows(_host_name(host)):
            return _refuse(
                403, "The Host header names another server. If that name is meant, add --allow-host."
            )
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return _refuse(403, "Pages of another origin may not call this server.")
        needs_token = access.token is not None and not self._is_public(request.scope["path"])
        if needs_token and not secrets.compare_digest(_offered_token(request), str(access.token).encode()):
            return _refuse(
                401,
                "The token is missing or wrong. In a browser, open the whole address that the command "
                "printed; from a program, send the header Authorization: Bearer TOKEN.",
                {"WWW-Authenticate": "Bearer"},
            )
        if length.isdecimal() and int(length) > access.max_body_bytes:
            return _refuse(413, self._too_large)
        if request.method in ("POST", "PUT") and length != "0" and not _is_json(request):
            return _refuse(415, "Send the body as JSON, with the header Content-Type: application/json.")
        return None


def _refuse(status: int, cause: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": cause}, status, headers)


def _is_json(request: Request) -> bool:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower() == "application/json"


def _offered_token(request: Request) -> bytes:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip().encode()
    if scheme.lower() == "basic":  # All that Label Studio can send. The token is the password.
        try:
            return base64.b64decode(credentials).partition(b":")[2]
        except ValueError:
            return b""
    return request.query_params.get("token", "").encode()


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return name.lower() == "localhost" if address is None else address.is_loopback
