"""One HTTP exchange, bounded in time and size whatever the server does."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import requests

from ner_core.crawl.faults import FetchError
from ner_core.formats.markup import decode


@dataclass(frozen=True)
class Reply:
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def content_type(self) -> str:
        return self.headers.get("Content-Type", "")

    @property
    def source(self) -> str:
        return decode(self.body, self.content_type)


@dataclass(frozen=True)
class Ask:
    """How an address is asked for."""

    max_bytes: int
    payload: Any = None  # is sent as JSON, in a POST
    headers: Mapping[str, str] | None = None
    cut: bool = False  # whether a longer answer is cut to `max_bytes`, and not refused


class Session(requests.Session):
    def __init__(self) -> None:
        super().__init__()
        self.auth = lambda request: request  # with none, requests sends the `default` login of ~/.netrc to any site

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even with allow_redirects=False, requests would read a redirect's whole body, however long."""


def _body(response: requests.Response, ask: Ask) -> bytes:
    body = bytearray()
    for chunk in response.iter_content(1 << 16):  # counted after decompression
        body += chunk
        if len(body) > ask.max_bytes:
            if ask.cut:
                return bytes(body[: ask.max_bytes])
            raise FetchError(response.url, "too large", f"over {ask.max_bytes:,} bytes")
    return bytes(body)


def download(session: Session, url: str, ask: Ask, seconds: float) -> Reply:
    """A socket's time-out restarts with each byte, so a thread keeps the deadline."""
    outcome: Future[Reply] = Future()
    opened: list[requests.Response] = []

    def exchange() -> None:
        method = "GET" if ask.payload is None else "POST"
        try:
            with session.request(
                method, url, json=ask.payload, headers=ask.headers, timeout=seconds + 1, stream=True
            ) as response:
                opened.append(response)
                wanted = response.status_code in (200, 202, 203, 503) and not outcome.cancelled()
                reply = Reply(url, response.status_code, response.headers, _body(response, ask) if wanted else b"")
            if outcome.set_running_or_notify_cancel():
                outcome.set_result(reply)
        except Exception as error:
            if outcome.set_running_or_notify_cancel():
                outcome.set_exception(error)

    threading.Thread(target=exchange, daemon=True).start()
    try:
        return outcome.result(seconds)
    except TimeoutError:
        raise FetchError(url, "too slow", f"no complete answer in {seconds:g} s") from None
    except requests.RequestException as error:
        raise FetchError(url, "connection failed", _root_cause(error)) from error
    finally:
        if outcome.cancel() and opened:
            with suppress(OSError, RuntimeError, ValueError):  # it ended by itself just now
                opened[0].raw.shutdown()


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(error) or type(error).__name__
