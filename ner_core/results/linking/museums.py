"""`museums`: a Chinese museum's name with and without its kind, as 故宫博物院 and 故宫, and "the county museum"."""

import re
from collections.abc import Collection, Sequence

from ner_core.results.linking.linker import Entity, Link, Linker, Mention
from ner_core.results.linking.words import simplified

_KIND = re.compile("(.*?)(博物[馆院]|纪念馆|陈列馆|展览馆|美术馆|艺术馆|文物(?:保护)?管理所|文管所|馆)")
# All that stands before the kind in a name that only its document can place.
_ANY_ONE = re.compile("[本该我此]?(?:省|市|县|区|州|盟|旗|镇|乡|村|校|自治[区州县])?立?")


def _proper_part(name: str) -> str | None:
    """None for a name that does not say its kind."""
    return found[1] if (found := _KIND.fullmatch(simplified(name))) else None


def _is_general(name: str) -> bool:
    return (proper := _proper_part(name)) is not None and bool(_ANY_ONE.fullmatch(proper))


class Museums(Linker):
    def link_alone(self, name: str) -> Link:
        entity, proper = Entity(name, name), _proper_part(name)
        if proper is None:
            short = "_".join(simplified(name).split())
            return Link(entity, spelled=True, short=short, stem=short)
        if _is_general(name):
            return Link(entity, spelled=True, local=True)
        return Link(entity, spelled=True, stems=["_".join(proper.split())])

    def link(self, mentions: Sequence[Mention], others: Collection[str] = ()) -> list[Link]:
        texts = dict.fromkeys(mention.text for mention in mentions)
        named = [text for text in texts if not _is_general(text)]

        def meant(general: str) -> str:
            fuller = [name for name in named if name.endswith(general.lstrip("本该我此"))]
            return fuller[0] if len(fuller) == 1 else general

        links = {text: self.link_alone(meant(text) if _is_general(text) else text) for text in texts}
        return [links[mention.text] for mention in mentions]
