"""What can go wrong in a crawl: with one address, or with the whole site."""

from ner_core.errors import EvertagError


class FetchError(EvertagError):
    """One address gave nothing usable. A `lasting` fault is the site's settled answer, and no sign of an outage."""

    def __init__(self, url: str, reason: str, detail: str = "", *, lasting: bool = False) -> None:
        super().__init__(f"{url}: {reason}" + (f" ({detail})" if detail else ""))
        self.reason = reason
        self.lasting = lasting


class UnavailableError(FetchError):
    """The site has nothing to give at this address: HTTP 4xx that is no block, or redirects without end."""


class NotFoundError(UnavailableError):
    def __init__(self, url: str, status: int) -> None:
        super().__init__(url, "not found", f"HTTP {status}", lasting=True)


class StopError(EvertagError):
    """No further request may go to the site in this crawl."""


class BlockedError(StopError):
    def __init__(self, url: str, sign: str) -> None:
        super().__init__(
            f"The site blocked the crawler: {url} answered with {sign}. evertag does not work around blocks. "
            "Try later with a longer delay, or ask the site's owner."
        )
