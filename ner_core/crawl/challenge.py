"""Telling a bot challenge from a page. Ordinary pages mention captchas too, so a word alone proves nothing."""

import re

from ner_core.crawl.faults import BlockedError
from ner_core.formats.markup import soup_of

_MOST_VISIBLE_CHARACTERS = 600
_SIGNS = re.compile(
    r"captcha|challenge|just a moment|checking your browser|you are (a )?human|access denied|unusual traffic"
    r"|(enable|turn on) (javascript|js\b|cookies)|document\.cookie\s*=|__jsl_clearance|acw_sc__"
    r"|验证码|(安全|人机|访问|滑动)验证|访问过于频繁|[启开][用启]\s*javascript|xác (minh|thực) (bạn|rằng)",
    re.IGNORECASE,
)
_PROOF = re.compile(
    r"<title>\s*(just a moment|checking your browser|access denied|(安全|人机|访问)验证)[.…!\s]*</title>"
    r"|window\._cf_chl_opt",
    re.IGNORECASE,
)


def refuse_plain_challenge(url: str, source: str) -> None:
    """Raise if `source` is a challenge beyond doubt. A broad selector, such as `p`, finds text in those too."""
    if _PROOF.search(source):
        raise BlockedError(url, "a challenge page")


def refuse_challenge(url: str, source: str) -> None:
    """Raise if `source`, in which the caller found nothing that it looked for, is a challenge page."""
    refuse_plain_challenge(url, source)
    soup = soup_of(source)
    for style in soup.select("style"):
        style.decompose()
    visible = (soup.body or soup).get_text(strip=True)
    only_a_script = not visible and soup.find("script") is not None
    if only_a_script or (len(visible) <= _MOST_VISIBLE_CHARACTERS and _SIGNS.search(str(soup))):
        raise BlockedError(url, "a challenge page")
