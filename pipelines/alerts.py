"""Telling the owner of a bad night: JSON to a plain address, and through apprise to a chat service or a mailbox."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from typing import Annotated
from urllib.parse import urljoin

import orjson
import requests
from pydantic import AfterValidator, HttpUrl, StringConstraints
from urllib3.exceptions import HTTPError

from ner_core.stages.findings import Finding

# The addresses that these services hand out, and apprise's scheme for each. Slack takes the plain JSON.
_CHAT_ADDRESSES = {
    r"open\.feishu\.cn/open-apis/bot/v2/hook/": "feishu",
    r"open\.larksuite\.com/open-apis/bot/v2/hook/": "lark",
    r"oapi\.dingtalk\.com/robot/send/?\?(?:.*&)?access_token=": "dingtalk",
    r"qyapi\.weixin\.qq\.com/cgi-bin/webhook/send/?\?(?:.*&)?key=": "wecombot",
}
# A quoted page must not become a link or a call to everyone. Slack reads entities; other services show them raw.
_SLACK_MARKUP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_ANY_MARKUP = str.maketrans("<>@", "＜＞＠")
_WEB_SCHEMES = ("http", "https")
_MOVED = (301, 307, 308)  # 302 and 303 may follow a POST that was taken, which must not be sent twice
_MOST_MOVES = 5
_SECONDS = 10


def _checked_address(address: str) -> str:
    """Only the form is checked: apprise knows its schemes, and takes a second to load them."""
    found = re.fullmatch(r"(\w+)://\S+", address)
    scheme = found[1].lower() if found else ""
    if scheme in _WEB_SCHEMES:
        return str(HttpUrl(address))
    if not scheme or get_close_matches(scheme, _WEB_SCHEMES, cutoff=0.85):
        raise ValueError("give an address that starts with https://, or one of apprise's, such as mailtos://")
    return address


AlertAddress = Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(_checked_address)]


def send_alerts(address: str, title: str, findings: Sequence[Finding]) -> str | None:
    """One message with the errors and alerts, or none if there are none. Returns why it did not arrive.

    The address is a secret, so no reason quotes it, nor any library's message, which might.
    """
    if not (alerts := [found for found in findings if found.level != "notice"]):
        return None
    lines = "\n".join(map(str, alerts))
    for start, scheme in _CHAT_ADDRESSES.items():
        if found := re.match(rf"https?://{start}([\w-]+)", address):
            address = f"{scheme}://{found[1]}"
    with _without_netrc():
        if address.partition(":")[0] not in _WEB_SCHEMES:
            return _notify(address, title.translate(_ANY_MARKUP), lines.translate(_ANY_MARKUP))
        text = f"{title}:\n{lines}".translate(_SLACK_MARKUP)
        try:
            return _post(address, {"text": text, "findings": [alert._asdict() for alert in alerts]})
        except (requests.RequestException, HTTPError, ValueError) as error:
            return type(error).__name__


@contextmanager
def _without_netrc() -> Iterator[None]:
    """requests, which apprise uses too, would send the `default` login of ~/.netrc to any host."""
    before = os.environ.get("NETRC")
    os.environ["NETRC"] = os.devnull
    try:
        yield
    finally:
        del os.environ["NETRC"]
        if before is not None:
            os.environ["NETRC"] = before


def _post(address: str, body: object) -> str | None:
    """Follows moves itself, since requests would turn a POST into an empty GET."""
    for _ in range(_MOST_MOVES + 1):
        with requests.post(address, json=body, timeout=_SECONDS, stream=True, allow_redirects=False) as answer:
            if answer.status_code // 100 == 2:
                return _refusal_in(answer.raw.read(4096, decode_content=True))
            if not (answer.is_redirect and answer.status_code in _MOVED):
                return f"HTTP {answer.status_code}"
            address = urljoin(address, answer.headers["Location"])
    return f"over {_MOST_MOVES} redirects"


def _refusal_in(answer: bytes) -> str | None:
    """A relay to a chat service passes on its refusals, which come with HTTP 200."""
    with suppress(ValueError, AttributeError):
        content = orjson.loads(answer)
        code = content.get("errcode", content.get("code"))
        if isinstance(code, int) and code not in (0, 200):
            return f"the answer has the error code {code}"
    return None


def _notify(address: str, title: str, lines: str) -> str | None:
    import apprise

    logging.getLogger("apprise").propagate = False
    service = apprise.Apprise.instantiate(address, asset=apprise.AppriseAsset(http_redirects=False))
    if service is None:
        return f"apprise cannot read this {address.partition(':')[0]}:// address"
    service.overflow_mode = apprise.OverflowMode.TRUNCATE  # WeCom refuses more than 2,048 bytes
    sender = apprise.Apprise(service)
    with sender.notify(lines, title, apprise.NotifyType.FAILURE, body_format=apprise.NotifyFormat.TEXT) as result:
        if result:
            return None
        code = re.search(r"(?:code|error)=(-?\d+)", " ".join(entry.message for entry in result.logs()))
    return f"{service.service_name} did not take the message" + (f" (error {code[1]})" if code else "")
