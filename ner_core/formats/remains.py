"""What Word and HTML leave in text that was pasted or scraped: tags, entities, style sheets and Word's settings."""

import html
import re
from html.entities import html5

_ANY_SIGN = re.compile("[&<{_mMN]")  # each kind holds one of these
_BLOCKS = (
    "address|article|blockquote|br|caption|center|dd|div|dl|dt|figcaption|figure|h[1-6]|hr|li|ol|p|pre|section"
    "|table|tbody|td|tfoot|th|thead|tr|ul"
)
_INLINE = (
    "a|abbr|b|big|body|cite|code|col|colgroup|del|em|embed|font|head|html|i|iframe|img|input|ins|label|link|mark|meta"
    r"|nobr|s|script|small|source|span|strike|strong|style|sub|sup|title|tt|u|video|wbr|xml|(?:[ovwm]|st\d):\w+"
)
# Only known names count, and attributes need a value, so `a<b and c>d` and 《<张鲁翁像>像主是谁》 stay.
_ATTRIBUTES = r"(?:\s[^<>=]*+=[^<>]*+|\s*+/?)>"
_BREAK = re.compile(rf"(?:</?(?:{_BLOCKS}){_ATTRIBUTES}\s*+)++", re.IGNORECASE)
_TAG = re.compile(rf"</?(?:{_INLINE}){_ATTRIBUTES}|<!(?:--)?\[(?:if|endif)[^<>]*+>|<[?!](?:xml|doctype)[^<>]*+>", re.I)
# An opening that is never closed is searched only as far as the next one.
_UNSEEN = re.compile(r"<!--(?:(?!<!--).)*?-->|<(style|script|xml)\b[^<>]*+>(?:(?!<\1).)*?</\1>", re.I | re.DOTALL)
_ENTITY = re.compile(r"&(?:amp;)*+(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z]\w{1,10};|nbsp)", re.ASCII)

_SELECTOR = r"(?:@[a-z-]++(?: [\w:]++)?|(?:[a-z]\w{0,9})?[.#][A-Za-z][\w-]*+|(?:body|div|p|td|table|ol|ul|h\d)\b)"
_STYLE_RULE = re.compile(
    rf"(?:<!--\s*+)?(?:/\*[ \w]{{1,40}}\*/\s*+)?(?:{_SELECTOR}(?:,\s*{_SELECTOR}){{0,9}}\s*+)?"
    r"\{(?=[^{}]*?\b(?:mso-|font-|margin|page:|text-|behavior:)[^{}:]*+:?)\s*+[a-z][a-z\d-]*+\s*+:[^{}]*+\}(?:\s*+-->)?",
    re.ASCII,
)
_WORD_STYLE = re.compile(r"""mso-[a-z-]++\s*+:\s*+(?:"[^"\n]*+"|'[^'\n]*+'|[^;\n，。]{0,40}(?=;)|[\w.%-]*+);?""", re.A)
_WORD_SETTINGS = re.compile(
    r"Normal\s*+0(?:[\s\d.]|磅|pt|false|true){0,80}(?:false|true)"
    r"(?:\s*+(?:[A-Z]{2}-[A-Z]{2}|X-NONE|(?:VI|JA|KO|TH|ES|FR|DE|RU)(?![a-z])))*+(?:\s*+MicrosoftInternetExplorer4)?"
    r"|MicrosoftInternetExplorer4"
)


def without_remains(text: str) -> str:
    """The text itself where it holds none. Each kind is first looked for cheaply, since most texts are clean."""
    if not _ANY_SIGN.search(text):
        return text
    clean = text
    if "&" in clean:
        clean = _ENTITY.sub(_character, clean)
    if "<" in clean:
        clean = _BREAK.sub("\n", _TAG.sub("", _UNSEEN.sub("", clean)))
    if "{" in clean:
        clean = _STYLE_RULE.sub("", clean)
    if "mso-" in clean:
        clean = _WORD_STYLE.sub("", clean)
    if "Normal" in clean or "MicrosoftInternet" in clean:
        clean = _WORD_SETTINGS.sub("", clean)
    if "_x000D_" in clean:  # how Excel stores a carriage return
        clean = re.sub("_x000D_\n?", "\n", clean)
    return text if clean == text else clean.strip()


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape(f"&{name}").replace("\xa0", " ") if name[0] == "#" or name in html5 else entity[0]
