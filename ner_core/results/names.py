"""The user's list of aliases, and of names that are always or never tagged. It applies without retraining."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.phrases import MAX_PHRASE_UNITS
from ner_core.corpus.records import Entry, Lang, Span
from ner_core.corpus.units import text_keys, units_of
from ner_core.errors import EvertagError, unknown_name
from ner_core.formats.columns import key_of, keys_of
from ner_core.results.user_tables import read_rows
from ner_core.store.files import fingerprint

_COLUMNS = [
    keys_of("text, alias, mention, 原文, 别名, cụm từ"),
    keys_of("label, type, 类型, 标签, loại, nhãn"),
    keys_of("rule, action, 规则, quy tắc"),
    keys_of("name, canonical, 规范名, tên chuẩn"),
]
_KINDS = ("alias", "always", "never")


class Rule(NamedTuple):
    text: str
    label: str  # empty for any type
    kind: str
    name: str  # what the text is counted as; empty for itself
    where: str


def _rule(cells: Sequence[str], where: str, labels: Sequence[str], lang: Lang) -> Rule:
    text, label, kind, name = cells
    kind = key_of(kind) or "alias"
    if kind not in _KINDS:
        raise EvertagError(f"{where}: {unknown_name('rule', kind, _KINDS)}")
    spellings = {key_of(known): known for known in labels}
    if label and labels and kind != "always" and key_of(label) not in spellings:
        raise EvertagError(f"{where}: {unknown_name('type', label, labels)}")
    faults = {
        "the row has no text": not text,
        "an alias needs a name; otherwise give the rule always or never": kind == "alias" and not name,
        "the rule always needs a label": kind == "always" and not label,
        "the rule never takes no name": kind == "never" and bool(name),
        f"the rule always takes up to {MAX_PHRASE_UNITS} characters or syllables": kind == "always"
        and len(text) > MAX_PHRASE_UNITS
        and len(units_of([text], lang)) > MAX_PHRASE_UNITS,
    }
    if fault := next((fault for fault, found in faults.items() if found), None):
        raise EvertagError(f"{where}: {fault}.")
    return Rule(text, spellings.get(key_of(label), label), kind, name, where)


def _is_enough(has: list[bool]) -> bool:
    text, _, rule, name = has
    return text and (rule or name)


def spelling_keys(texts: Sequence[str], lang: Lang) -> list[tuple[int, bool]]:
    """The same for every spelling of a name. The first letter's case counts, since Anh is a name and anh is not."""
    return list(zip(text_keys(texts, lang).tolist(), (text[:1].islower() for text in texts), strict=True))


@dataclass(frozen=True)
class Names:
    rules: Sequence[Rule]
    lang: Lang

    @classmethod
    def read(cls, path: Path | None, lang: Lang, labels: Sequence[str] = ()) -> Names:
        """`labels` are the track's types, where they are known. The rule always may add to them."""
        rows = list(read_rows(path, lang, _COLUMNS, _is_enough, "text, label, rule and name")) if path else []
        added = [label for (_, label, kind, _), _ in rows if labels and label and key_of(kind) == "always"]
        names = cls([_rule(cells, where, [*dict.fromkeys([*added, *labels])], lang) for cells, where in rows], lang)
        names._refuse_clashes()
        return names

    @cached_property
    def _by_text(self) -> dict[tuple[int, bool], list[Rule]]:
        grouped = defaultdict(list)
        for key, rule in zip(spelling_keys([rule.text for rule in self.rules], self.lang), self.rules, strict=True):
            grouped[key].append(rule)
        return dict(grouped)

    @cached_property
    def _name_keys(self) -> dict[str, tuple[int, bool]]:
        names = [rule.name for rule in self.rules]
        return dict(zip(names, spelling_keys(names, self.lang), strict=True))

    def _refuse_clashes(self) -> None:
        for rules in self._by_text.values():
            for place, rule in enumerate(rules):
                for other in rules[:place]:
                    kinds, same = {rule.kind, other.kind}, rule.label == other.label
                    if (
                        (same and rule.name and other.name and rule.name != other.name)
                        or (kinds == {"always"} and not same)
                        or (kinds == {"always", "never"} and (same or not (rule.label and other.label)))
                    ):
                        raise EvertagError(f"{rule.where}: '{rule.text}' has another rule already, at {other.where}.")
        for rule in self.rules:
            self._aliases(self._name_keys[rule.name], rule.label)

    def _aliases(self, key: tuple[int, bool], label: str) -> list[Rule]:
        """The aliases that lead from a text to its name. One for this very type comes before one for any."""
        passed: list[Rule] = []
        while aliases := [rule for rule in self._by_text.get(key, ()) if rule.name and rule.label in (label, "")]:
            if (rule := max(aliases, key=lambda rule: rule.label)) in passed:
                raise EvertagError(f"{rule.where}: the aliases of '{rule.text}' lead round in a circle.")
            passed.append(rule)
            if self._name_keys[rule.name] == key:
                break
            key = self._name_keys[rule.name]
        return passed

    def listed_names(self, texts: Sequence[str], labels: Sequence[str]) -> list[str | None]:
        """What the list says that each is counted as. A name that it gives to others is its own."""
        if not self.rules:
            return [None] * len(texts)
        given = {(self._name_keys[rule.name], rule.label): rule.name for rule in self.rules if rule.name}
        return [
            aliases[-1].name
            if (aliases := self._aliases(key, label))
            else given.get((key, label), given.get((key, "")))
            for key, label in zip(spelling_keys(texts, self.lang), labels, strict=True)
        ]

    def concern(self, texts: Sequence[str]) -> list[bool]:
        """Whether any rule is about each text."""
        return [key in self._by_text for key in spelling_keys(texts, self.lang)] if self.rules else [False] * len(texts)

    def unused(self, texts: Sequence[str], labels: Sequence[str]) -> list[Rule]:
        """The rules that apply to none of these."""
        used = set()
        for key, label in zip(spelling_keys(texts, self.lang), labels, strict=True):
            used |= {rule for rule in self._by_text.get(key, ()) if rule.label in (label, "") or rule.kind == "always"}
            used |= {*self._aliases(key, label)}
        return [rule for rule in self.rules if rule not in used]

    @property
    def version(self) -> str:
        return fingerprint([rule[:4] for rule in self.rules])

    def allowed(self, texts: Sequence[str], labels: Sequence[str]) -> list[bool]:
        if not self.rules:
            return [True] * len(texts)
        return [
            not any(rule.kind == "never" and rule.label in (label, "") for rule in self._by_text.get(key, ()))
            for key, label in zip(spelling_keys(texts, self.lang), labels, strict=True)
        ]

    @cached_property
    def always(self) -> Dictionary | None:
        entries = [Entry(rule.text, rule.kind) for rule in self.rules if rule.kind == "always"]
        return Dictionary.build(entries, self.lang) if entries else None

    def find(self, texts: Sequence[str]) -> list[tuple[int, Span]]:
        """Each name that is always tagged, with the place of the text that it is in."""
        found = self.always.find(texts) if self.always else []
        matches = [(place, span) for place, spans in enumerate(found) for span in spans]
        keys = spelling_keys([span.text for _, span in matches], self.lang)
        return [
            (place, span._replace(label=label))
            for (place, span), key in zip(matches, keys, strict=True)
            for label in {rule.label for rule in self._by_text.get(key, ()) if rule.kind == "always"}
        ]
