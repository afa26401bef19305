import os
import socket
from pathlib import Path

import click

from ner_core.errors import EvertagError
from pipelines.commands.shared import careful_option, model_argument, say

_CONNECTIONS = 512
_SHORTEST_TOKEN = 16


@click.command()
@model_argument
@click.option("--port", type=click.IntRange(0, 65535), default=9090, show_default=True, help="0 takes a free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs $EVERTAG_TOKEN.")
@careful_option
@click.option("--threads", type=click.IntRange(1), help="How many cores a large request may use.")
@click.option("--max-bytes", type=click.IntRange(1), default=10_000_000, show_default=True, help="Of one request.")
def serve(model: Path, port: int, host: str, careful: bool, threads: int | None, max_bytes: int) -> None:
    """Answer POST /tag, and Label Studio. Given a project's champion, it follows promotions."""
    import uvicorn

    from pipelines.service.app import service_of
    from pipelines.service.current import CurrentModel
    from pipelines.service.guard import TOKEN_VARIABLE, is_loopback

    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    if (token or not is_loopback(host)) and len(token or "") < _SHORTEST_TOKEN:
        raise EvertagError(
            f"Set {TOKEN_VARIABLE} to a secret of {_SHORTEST_TOKEN} characters or more. Only loopback can do without."
        )
    app, is_v6 = service_of(CurrentModel(model, careful, threads), token, max_bytes), ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_v6 else socket.AF_INET)
    except OSError as error:
        raise EvertagError(f"Cannot listen on port {port} of {host}: {error.strerror}.") from error
    say(f"Serving at http://{f'[{host}]' if is_v6 else host}:{listener.getsockname()[1]}. Ctrl-C stops it.")
    # No access log: an address can hold text or a token.
    config = uvicorn.Config(app, log_level="warning", access_log=False, limit_concurrency=_CONNECTIONS, ws="none")
    uvicorn.Server(config).run([listener])
