from pathlib import Path

import click

from pipelines.commands.shared import PATH


@click.command()
@click.option("--site", required=True, help="chnmuseum or dantri.")
@click.argument("page", type=PATH)
def extract(site: str, page: Path) -> None:
    """Print the title, text and fields of a saved page, as one line of JSON."""
    import json

    from ner_core.crawl import extraction
    from ner_core.crawl.sites import site_named
    from ner_core.errors import EvertagError

    document = extraction.extract(site_named(site), page.read_bytes())
    if not (document.title or document.text):
        raise EvertagError(f"{page} has no title or text in the layout of {site}.")
    found = {"title": document.title, "text": document.text, "fields": dict(document.fields)}
    print(json.dumps(found, ensure_ascii=False))
