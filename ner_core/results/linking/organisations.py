"""`organisations`: abbreviations and short forms go to the full name within a document."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ner_core.corpus.languages.language import Language
from ner_core.results.linking.linker import Entity, Link, Linker, Mention
from ner_core.results.linking.words import Words, is_native, is_subsequence, unaccented, words_of

_IN_BRACKETS = re.compile(r"\s*[(（](?:(?:以下)?简称)?\s*([^\s(),，:：]{2,20})\s*[),，）]")


def _is_acronym(name: str) -> bool:
    return " " not in name and sum(map(str.isupper, name)) > len(name) / 2


def _abbreviates(short: Words, long: Words, capitals: frozenset[str]) -> bool:
    """Each word of `short` is the next of `long` or, if it is written in capitals, the initials of the next few."""
    at = 0
    for word in short:
        initials = "".join(other[0] for other in long[at : at + len(word)])
        if long[at : at + 1] == (word,):
            at += 1
        elif word in capitals and len(word) > 1 and unaccented(initials) == unaccented(word):
            at += len(word)
        else:
            return False
    return at == len(long)


def _any_of(phrases: Sequence[str]) -> str:
    return "|".join(sorted(phrases, key=len, reverse=True)) or "(?!)"


@dataclass(frozen=True)
class Organisations(Linker):
    language: Language
    is_open = True

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[str], ...]:
        wording = self.language.wording
        anywhere = (rf"\b(?:{_any_of(list(words))})\b" for words in (wording.abbreviations, wording.optional_words))
        return tuple(map(re.compile, (*anywhere, rf"^(?:{_any_of(wording.company_kinds)}) ")))

    def _words(self, name: str) -> Words:
        """What tells it from others: "UBND tỉnh Hà Nam" and "Ủy ban nhân dân Hà Nam" have the same."""
        abbreviation, optional, _ = self._patterns
        written = " ".join(words_of(name)).lower()
        text = abbreviation.sub(lambda match: self.language.wording.abbreviations[match[0]], written)
        words = tuple(optional.sub("", text).split()) or (written or name,)
        brand = self._without_kind(words)
        # Tập đoàn Vingroup is Vingroup, but Công ty Bình Minh need not be CLB Bình Minh.
        return words if all(is_native(word, self.language.wording) for word in brand) else brand

    def _without_kind(self, words: Words) -> Words:
        return tuple(self._patterns[2].sub("", " ".join(words)).split())

    def _link(self, words: Words, name: str, acronyms: Sequence[str] = ()) -> Link:
        short = words[0] if len(words) == 1 else None
        entity = Entity(" ".join(words), name)
        return Link(entity, spelled=True, local=len(name) < 2, short=short, stem=short, stems=acronyms)

    def link_alone(self, name: str) -> Link:
        return self._link(self._words(name), name)

    def _shortens(self, short: Words, long: Words, capitals: frozenset[str], comes_later: bool) -> bool:
        if short == self._without_kind(long) or _abbreviates(short, long, capitals):
            return True
        # A name that ends another is most often the body that the other belongs to: Cục Thuế, Bộ Tài chính.
        is_part = len(short) > 2 and short[:2] == long[:2] and long[-len(short) :] != short
        return comes_later and is_part and is_subsequence(short, long)

    def _branches(self, first: Mapping[Words, int], others: Collection[str]) -> dict[Words, set[Words]]:
        """For a brand that follows them, the names that add a place to it, as Casper follows Casper Việt Nam."""
        branches = defaultdict(set)
        for form, place in first.items():
            brand, rest = form[:1], " ".join(form[1:])
            if first.get(brand, -1) > place and rest in others and not is_native(brand[0], self.language.wording):
                branches[brand].add(form)
        return branches

    def complete(self, short: str, uses: int, fuller: Counter[Entity]) -> Entity | None:
        """A brand may well mean the parent firm, so a few documents that mean a branch decide little."""
        entity = super().complete(short, uses, fuller)
        is_branch = entity and entity.name.lower().split()[:1] == [short]
        return None if is_branch and uses > fuller.total() ** 2 else entity

    def link(self, mentions: Sequence[Mention], others: Collection[str] = ()) -> list[Link]:
        forms = [self._words(mention.text) for mention in mentions]
        names = {form: mention.text for form, mention in zip(reversed(forms), reversed(mentions), strict=True)}
        first = {form: place for place, form in enumerate(dict.fromkeys(forms))}
        capitals = frozenset(word.lower() for name in names.values() for word in words_of(name) if word.isupper())

        defined: dict[Words, set[Words]] = defaultdict(set)  # by what stands in brackets after a name
        for form, mention in zip(forms, mentions, strict=True):
            if (brackets := _IN_BRACKETS.match(mention.after)) and len(brackets[1]) < len(mention.text):
                short = self._words(brackets[1])
                if len(short) == 1 and short != form and (short in names or _is_acronym(brackets[1])):
                    defined[short].add(form)
        by_opening = defaultdict(list)  # an index, so that a long list of names is not compared with itself
        for form in first:
            for opening in {form[:2], self._without_kind(form)[:2], (unaccented(form[0])[:1],)}:
                by_opening[opening].append(form)

        branches = self._branches(first, {" ".join(words_of(other)).lower() for other in others})
        fuller = {}
        for form in first:
            has_acronym = not capitals.isdisjoint(form[:2])
            rivals = by_opening[(unaccented(form[0])[:1],) if has_acronym else form[:2]]
            longer = (other for other in rivals if len(other) > len(form))
            choices = (
                defined.get(form)
                or branches.get(form)
                or {other for other in longer if self._shortens(form, other, capitals, first[form] > first[other])}
            )
            if len(choices) == 1:
                (fuller[form],) = choices
        bodies = {form: _fullest(form, fuller) for form in first}
        acronyms = defaultdict(list)
        for short, longer_forms in sorted((branches | defined).items()):
            if len(longer_forms) == 1:
                acronyms[bodies[next(iter(longer_forms))]].append(short[0])
        links = {body: self._link(body, names[body], acronyms[body]) for body in set(bodies.values())}
        return [links[bodies[form]] for form in forms]


def _fullest(form: Words, fuller: dict[Words, Words]) -> Words:
    passed = {form}
    while form in fuller and fuller[form] not in passed:
        passed.add(form := fuller[form])
    return form
