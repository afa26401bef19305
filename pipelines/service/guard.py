"""What a request must pass before its body is read."""

import base64
import hmac
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

TOKEN_VARIABLE = "EVERTAG_TOKEN"
_OPEN = ("/", "/health", "/openapi.json")  # they read no text


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ip_address(host or "").is_loopback
    return False


def _names_loopback(host_header: str) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(f"//{host_header}").hostname)
    return False


def _token_in(authorization: str) -> bytes:
    """A bearer's, or the password of a basic login, which is all that Label Studio can send."""
    scheme, _, value = authorization.partition(" ")
    with suppress(ValueError):
        return base64.b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else value.encode("latin-1")
    return b""


@dataclass
class Guard:
    app: ASGIApp
    token: str | None
    max_bytes: int

    def _too_large(self) -> HTTPException:
        return HTTPException(413, f"A request may have {self.max_bytes:,} bytes. Send the texts in parts.")

    def _refusal(self, path: str, headers: Headers) -> HTTPException | None:
        if not self.token:
            # Any web page can point a name of its own at this machine, and have a browser ask in that name.
            if not _names_loopback(headers.get("host", "")):
                return HTTPException(403, f"Ask for localhost, or start the service with {TOKEN_VARIABLE} set.")
        elif path not in _OPEN and not hmac.compare_digest(
            _token_in(headers.get("authorization", "")), self.token.encode()
        ):
            return HTTPException(
                401, "Send the token, as `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"}
            )
        return self._too_large() if int(headers.get("content-length", 0)) > self.max_bytes else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope["path"], Headers(scope=scope))):
            return await JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)(
                scope, receive, send
            )
        received = 0

        async def bounded() -> Message:
            """A body that comes in chunks states no length."""
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > self.max_bytes:
                raise self._too_large()
            return message

        await self.app(scope, bounded, send)
