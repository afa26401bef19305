"""A user's own table of ids, names, aliases and parents."""

import re
from collections import defaultdict
from pathlib import Path

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang
from ner_core.errors import EvertagError
from ner_core.formats.columns import keys_of
from ner_core.results.linking.linker import Description, Entity, Link, Linker
from ner_core.results.linking.words import folded_words
from ner_core.results.user_tables import read_rows
from ner_core.store.files import fingerprint

_COLUMNS = [
    keys_of("id, entity_id, code, 编号, 代码, mã"),
    keys_of("name, 名称, 规范名, tên"),
    keys_of("aliases, alias, 别名, tên khác"),
    keys_of("parent, parent_id, 上级, 上级编号, cấp trên"),
]
_BETWEEN_ALIASES = re.compile("[|;；、]")


class OwnTable(Linker):
    def __init__(self, path: Path, lang: Lang) -> None:
        self._tones = LANGUAGES[lang].letters.tones
        self._rows: dict[str, tuple[str, str, str]] = {}  # the name, the parent as written and the line, by id
        self._named, self._aliased = defaultdict(set), defaultdict(set)
        rows = list(read_rows(path, lang, _COLUMNS, lambda has: has[1], "id, name, aliases and parent"))
        for (id, name, aliases, parent), where in rows:
            if not name:
                raise EvertagError(f"{where}: the row has no name.")
            id = id or name
            if (known := self._rows.setdefault(id, (name, parent, where)))[:2] != (name, parent):
                raise EvertagError(f"{where}: the id '{id}' has another name or parent already, at {known[2]}.")
            self._named[self._key(name)].add(id)
            for alias in filter(str.strip, _BETWEEN_ALIASES.split(aliases)):
                self._aliased[self._key(alias)].add(id)
        self._entities = {id: self._entity(id) for id in self._rows}
        self._version = fingerprint([cells for cells, _ in rows])

    @property
    def version(self) -> str:
        return self._version

    def _key(self, name: str) -> str:
        return "".join(folded_words(name, self._tones)) or name

    def _parent(self, id: str) -> str | None:
        _, parent, where = self._rows[id]
        choices = {parent} if parent in self._rows else self._named.get(self._key(parent), set())
        if parent and len(choices) != 1:
            fault = "is the name of several rows; give its id" if choices else "is no row's id or name"
            raise EvertagError(f"{where}: the parent '{parent}' {fault}.")
        return next(iter(choices), None)

    def _entity(self, id: str) -> Entity:
        line = [id]
        while parent := self._parent(line[-1]):
            if parent in line:
                raise EvertagError(f"{self._rows[id][2]}: the parents of '{id}' lead round in a circle.")
            line.append(parent)
        path = "/".join(self._rows[one][0] for one in reversed(line))
        return Entity(id, self._rows[id][0], path, self._parent(id))

    def link_alone(self, name: str) -> Link:
        """A name comes before another row's alias. One that several rows share stays unlinked."""
        ids = self._named.get(self._key(name)) or self._aliased.get(self._key(name), set())
        return Link(self._entities[next(iter(ids))] if len(ids) == 1 else None)

    def describe(self, id: str) -> Description | None:
        return Description(self._entities[id]) if id in self._entities else None
