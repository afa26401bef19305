"""The `evertag` command. Each command imports what it needs when it runs, so that `evertag tag` starts quickly."""

import gc
import io
import logging
import os
import sys

import click

from ner_core.errors import EvertagError, plain_faults
from pipelines.commands import (
    check,
    compare,
    convert,
    cross_domain,
    dictionary,
    evaluate,
    extract,
    init,
    models,
    package,
    promote,
    run,
    serve,
    tag,
    train,
    ui,
)

_COMMANDS = [
    init.init,
    check.check,
    run.run,
    ui.ui,
    train.train,
    cross_domain.cross_domain,
    tag.tag,
    serve.serve,
    package.package,
    evaluate.evaluate,
    convert.convert,
    dictionary.dictionary,
    extract.extract,
    models.models,
    promote.promote,
    compare.compare,
]


@click.group(commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="evertag")
def app() -> None:
    """Named-entity recognition from few labels and much raw text."""


def _set_up_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    log = logging.getLogger("evertag")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)


def main(arguments: list[str] | None = None) -> None:
    _set_up_output()
    gc.set_threshold(100_000)  # records hold no cycles, and looking for them slows every large input
    try:
        with plain_faults():
            try:
                app(arguments, prog_name="evertag")
            finally:
                sys.stdout.flush()  # a full disk shows only now if the output was short
    except BrokenPipeError:
        os._exit(1)  # the reader has left, as `head` does, and a second flush on exit would complain
    except EvertagError as error:
        sys.exit(f"evertag: {error}")
