"""From a source to the pool, a domain at a time."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import date

import dagster as dg

from assets.stage import CheckKind, domain_partitions, options_of, stage_asset
from ner_core.errors import EvertagError
from ner_core.stages.documents import update_documents
from ner_core.stages.pages import update_pages
from ner_core.stages.pools import update_pool
from ner_core.stages.sentences import update_sentences
from ner_core.stages.sources import Source
from ner_core.stages.track import Outcome, Track
from ner_core.store.files import fingerprint

# Opens for the length of a crawl, and gives the address to use in place of the site's own, if any.
SiteOpener = Callable[[Source], AbstractContextManager[str | None]]


def _day(context: dg.AssetExecutionContext, option: str) -> date | None:
    text = options_of(context).get(option)
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise EvertagError(f"`{option}` is '{text}'. Write a date as YYYY-MM-DD.") from None


def corpus_assets(track: Track, open_site: SiteOpener) -> list[dg.AssetsDefinition]:
    by_domain, config = domain_partitions(track), track.config
    # Without the domains' names, so that adding a domain to a source leaves the others fresh.
    cleaning = [s.columns if s.files else s.described_site().layout_version for s in config.sources]

    @stage_asset(
        track,
        "pages",
        phase="corpus",
        partitions=by_domain,
        checks={
            "crawl_finished": CheckKind("The crawl was not blocked or cut short.", "error"),
            "still_publishing": CheckKind("A domain that used to grow has not gone silent.", "alert"),
        },
        config_schema={
            "since": dg.Field(str, is_required=False, description="Crawl the history from this day, as YYYY-MM-DD."),
            "until": dg.Field(str, is_required=False, description="Crawl the history up to this day."),
        },
    )
    def pages(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        """The domain's pages as they were fetched, or the user's own files. Only new pages are fetched."""
        domain = context.partition_key
        with open_site(config.domains[domain]) as base_url:
            return update_pages(track, domain, _day(context, "since"), _day(context, "until"), base_url)

    @stage_asset(
        track,
        "documents",
        phase="corpus",
        needs=["pages"],
        partitions=by_domain,
        checks={"pages_have_text": CheckKind("The site's layout still gives text.", "error")},
        settings_version=fingerprint(cleaning),
    )
    def documents(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        """The title, text and fields of each page."""
        return update_documents(track, context.partition_key)

    @stage_asset(
        track,
        "sentences",
        phase="corpus",
        needs=["documents", "dictionary"],
        partitions=by_domain,
        settings_version=fingerprint(config.language, config.segmenter),
    )
    def sentences(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        """Every sentence of the domain, with its words and parts of speech. All of them get tagged."""
        return update_sentences(track, context.partition_key)

    @stage_asset(
        track,
        "pool",
        phase="corpus",
        needs=["sentences", "labels"],
        partitions=by_domain,
        settings_version=fingerprint(config.pool),
    )
    def pool(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        """The sentences that are learned from: filtered, distinct, free of dev and test text, and capped."""
        return update_pool(track, context.partition_key)

    return [pages, documents, sentences, pool]
