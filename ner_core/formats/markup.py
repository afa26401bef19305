"""HTML as a reader sees it: decoded as a browser would, and cut into lines."""

from collections.abc import Container
from functools import cache
from typing import TYPE_CHECKING

from lxml import etree
from lxml.cssselect import CSSSelector
from w3lib.encoding import html_to_unicode

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

type Element = etree._Element

_UNSEEN = frozenset({"script", "style", "noscript", "template", "svg", "iframe", "select", "button", "rt", "rp"})
_BLOCKS = frozenset(
    {"address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "div", "dl", "dt", "figcaption"}
    | {"figure", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main", "nav", "ol", "p"}
    | {"pre", "section", "table", "td", "th", "title", "tr", "ul"}
)


def decode(body: bytes, content_type: str = "") -> str:
    return html_to_unicode(content_type, body)[1]


def parse(source: str) -> Element:
    # Without huge_tree, all that follows 256 unclosed tags is lost.
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(source.replace("\0", "").encode(), parser)
    return etree.Element("html") if root is None else root


def soup_of(source: str) -> BeautifulSoup:
    """For the few pages that a crawl looks through. Extraction, which reads every page, uses the faster `parse`."""
    from bs4 import BeautifulSoup  # slow to import, and the config loads this module

    return BeautifulSoup(f"<html>{source}", "lxml")  # the tag stops warnings about XML and about bare text


@cache
def _compiled(selector: str) -> CSSSelector:
    return CSSSelector(selector, translator="html")


def select(root: Element, *selectors: str) -> list[Element]:
    """The elements that any of the selectors matches, in the page's order."""
    return _compiled(", ".join(selectors))(root) if selectors else []


def lines_of(element: Element, dropped: Container[Element] = ()) -> list[str]:
    """The visible text, a line for each block, with runs of white space as one space."""
    lines: list[list[str]] = [[]]
    walk = etree.iterwalk(element, events=("start", "end"))
    for event, node in walk:
        if node.tag in _BLOCKS:
            lines.append([])
        if event == "end":
            if node is not element:
                lines[-1].append(node.tail or "")
        elif node is not element and (node.tag in _UNSEEN or node in dropped):
            walk.skip_subtree()
        else:
            lines[-1].append(node.text or "")
    return [line for pieces in lines if (line := " ".join("".join(pieces).split()))]
