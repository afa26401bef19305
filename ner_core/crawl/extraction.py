"""From a raw page to its title, text, date and fields. It needs no network, so it can be redone at any time."""

import html
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from unicodedata import normalize

from ner_core.corpus.records import Document
from ner_core.crawl.addresses import date_in
from ner_core.crawl.layout import Pick
from ner_core.crawl.sites import ListedLink, Site
from ner_core.crawl.store import Page
from ner_core.formats.markup import Element, decode, lines_of, parse, select

_COLONS = ":： "
_STARTS_WITH_LABEL = re.compile(r"[^:：\d]{1,20}[:：](?!//)")


def _label_key(text: str) -> str:
    """The same for 年代, 年 代： and any letter case."""
    return "".join(normalize("NFKC", text).casefold().split()).rstrip(":")


def _after(holder: Element, region: Element) -> str:
    """The value that follows an element which holds a label alone."""
    label = " ".join(lines_of(holder))
    while holder is not region and len(parent := holder.getparent()) == 1 and lines_of(parent) == [label]:
        holder = parent
    if holder is region:
        return ""
    if (holder.tail or "").strip().strip(_COLONS):
        line = next((line for line in lines_of(holder.getparent()) if line.startswith(label)), "")
        return line.removeprefix(label).lstrip(_COLONS)
    following = holder.getnext()
    # A label with no value is followed by the next label, which is no value either.
    if following is None or holder.tag in ("li", "tr", "dl") or following.tag in ("dt", "th"):
        return ""
    value = " ".join(lines_of(following)).lstrip(_COLONS)
    return "" if holder.tag not in ("dt", "th", "td") and _STARTS_WITH_LABEL.match(value) else value


def _labelled(region: Element, label: str) -> Iterator[str]:
    """What follows `label`: on its line after a colon, or else after the element that holds it."""
    key = _label_key(label)
    for line in lines_of(region):
        name, *value = re.split("[:：]", line, maxsplit=1)
        if value and _label_key(name) == key:
            yield value[0]
    for holder in region.iter():
        if holder.text and _label_key(holder.text) == key and _label_key("".join(holder.itertext())) == key:
            yield _after(holder, region)


def _candidates(pick: Pick, root: Element, source: str) -> Iterator[str]:
    if not (pick.selector or pick.label):
        yield source
        return
    for element in select(root, pick.selector) if pick.selector else [root]:
        if pick.label:
            yield from _labelled(element, pick.label)
        elif pick.attribute:
            yield element.get(pick.attribute, "")
        elif pick.pattern:
            yield from lines_of(element)
        else:
            yield " ".join(lines_of(element))


def _value(picks: Sequence[Pick], root: Element, source: str) -> str:
    for pick in picks:
        for candidate in _candidates(pick, root, source):
            value = candidate
            if pick.pattern:
                found = re.search(pick.pattern, candidate)
                value = found[min(found.re.groups, 1)] or "" if found else ""
            if candidate is source:
                value = html.unescape(value)
            for old, new in pick.replace.items():
                value = value.replace(old, new)
            if value := " ".join(value.split()):
                return value
    return ""


def _text(site: Site, root: Element) -> str:
    dropped = set(select(root, *site.drop))
    parts = select(root, *site.text)
    covered = dropped.union(parts)
    outermost = [part for part in parts if part not in dropped and covered.isdisjoint(part.iterancestors())]
    text = "\n".join(line for part in outermost for line in lines_of(part, dropped))
    for pattern in site.remove:
        text = re.sub(pattern, "", text)
    return text.strip()


def _date(site: Site, value: str) -> date | None:
    try:
        return datetime.strptime(value, site.date_format).date() if site.date_format else date_in(value)
    except ValueError:
        return date_in(value)


def _document(site: Site, link: ListedLink, source: str) -> Document:
    root = parse(source)
    return Document(
        id=link.id,
        text=_text(site, root),
        title=_value(site.title, root, source),
        url=link.url,
        published=_date(site, _value(site.published, root, source)) or link.published,
        fields={name: value for name, picks in site.fields.items() if (value := _value(picks, root, source))},
    )


def extract(site: Site, body: bytes, url: str = "") -> Document:
    """The document in a page's bytes. Its text is empty where the layout finds none."""
    return _document(site, (url and site.link(url)) or ListedLink("", url), decode(body))


def extract_page(site: Site, page: Page) -> Document:
    return _document(site, ListedLink(page.id, page.url, page.published), decode(page.body, page.content_type))
