"""`people`: short forms go to the full name within a document, and full names join across documents."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ner_core.corpus.languages.language import Language
from ner_core.results.linking.linker import Entity, Link, Linker, Mention
from ner_core.results.linking.words import Words, folded, is_native, is_subsequence, words_of


@dataclass(frozen=True)
class People(Linker):
    language: Language
    is_open = True

    def _words(self, name: str) -> Words:
        words = words_of(name)
        while len(words) > 1 and self._is_title(words[0]):
            words = words[1:]
        return tuple(word.lower() for word in words)

    def _is_title(self, word: str) -> bool:
        wording = self.language.wording
        is_honorific = word.lower() in wording.honorifics and not word.istitle()  # "Anh Tuấn" is a name
        return is_honorific or word.lower() in wording.titles

    def _folded(self, word: str) -> str:
        return folded(word, self.language.letters.tones)

    def _is_native(self, words: Words) -> bool:
        return all(is_native(word, self.language.wording) or len(word) == 1 for word in words)

    def _without_country(self, name: str, others: Collection[str]) -> str:
        """A model often takes in the last words of an office: Tổng thống [Slovakia Robert Fico]."""
        words = name.split()
        for size in range(len(words) - 1, 0, -1):
            if " ".join(words[:size]) in others and not self._is_native((words[size],)):
                return " ".join(words[size:])
        return name

    def _is_initial(self, word: str) -> bool:
        return len(word) == 1 and word not in self.language.wording.one_letter_names

    def _is_full(self, words: Words) -> bool:
        """Enough to know the person by in another document."""
        if not words or self._is_initial(words[-1]):
            return False
        return len(words) > 1 or not (self.language.spaced or words[0].isascii())

    def _closeness(self, short: Words, long: Words) -> int:
        """How surely `short` is a form of `long`, from 0 for not at all."""
        native = self._is_native(long)
        short, long = (tuple(map(self._folded, words)) for words in (short, long))
        if not short or short == long:
            return 0
        if len(short) < len(long) and (long[-len(short) :] == short or (not native and is_subsequence(short, long))):
            return 3
        if len(short) < len(long) and long[: len(short)] == short and len(short) == 1:
            return 2  # a family name that comes first: ông Tập
        ends = zip(reversed(short), reversed(long), strict=False)
        is_abridged = len(short) <= len(long) and all(a == b or (len(a) == 1 and b.startswith(a)) for a, b in ends)
        return int(is_abridged)

    def _has_middle_names(self, words: Words) -> bool:
        return len(words) > 2 and not self._is_native(words)

    def _link(self, words: Words, name: str, long_forms: Sequence[Words] = ()) -> Link:
        entity = Entity(" ".join(words) or name, name)
        foreign = bool(words) and len(words[-1]) > 2 and not self._is_native(words[-1:])
        surname = words[-1] if foreign else None
        if self._is_full(words):
            stems = [*([surname] if surname and len(words) > 1 else ()), *map("_".join, long_forms)]
            own = "_".join(words) if self._has_middle_names(words) else None
            return Link(entity, spelled=True, short=own, stem=own, stems=stems)
        return Link(entity, spelled=True, local=True, short=surname, stem=surname)

    def link_alone(self, name: str) -> Link:
        return self._link(self._words(name), name)

    def link(self, mentions: Sequence[Mention], others: Collection[str] = ()) -> list[Link]:
        texts = [self._without_country(mention.text, others) for mention in mentions]
        forms = list(map(self._words, texts))
        names = dict(zip(reversed(forms), reversed(texts), strict=True))
        in_text = dict.fromkeys(form for form, mention in zip(forms, mentions, strict=True) if not mention.credit)
        fuller = self._fuller_forms(list(in_text))
        last_seen: dict[Words, tuple[int, str]] = {}  # each person's latest mention, and its sentence
        people = []
        for place, (form, mention) in enumerate(zip(forms, mentions, strict=True)):
            person = form if mention.credit else _meant(fuller[form], last_seen) or form
            last_seen[person] = place, mention.before + mention.text + mention.after
            people.append(person)
        links = {person: self._link(person, names[person]) for person in set(people)}
        for person in filter(self._has_middle_names, links.keys()):
            # Other documents know Taylor Alison Swift without her middle name, if this one does too.
            if fuller.get(usual := (person[0], person[-1])) == [person]:
                links[person] = self._link(usual, names[usual], [person])
        return [links[person] for person in people]

    def _fuller_forms(self, forms: list[Words]) -> dict[Words, list[Words]]:
        """For each form, the fullest names that it fits best."""
        by_letter: dict[tuple[str, bool], list[Words]] = {}
        for form in forms:  # an index, so that a long list of names is not compared with itself
            for key in {*((self._folded(word), False) for word in form), *((word[0], True) for word in form[-1:])}:
                by_letter.setdefault(key, []).append(form)
        fits = {}
        for form in forms:
            last = self._folded(form[-1]) if form else ""
            others = by_letter.get((last, len(last) == 1), ())
            fits[form] = {other: closeness for other in others if (closeness := self._closeness(form, other))}
        fullest = {form: {other: fit for other, fit in fits[form].items() if not fits[other]} for form in forms}
        return {form: [other for other, fit in of.items() if fit == max(of.values())] for form, of in fullest.items()}


def _meant(choices: list[Words], last_seen: dict[Words, tuple[int, str]]) -> Words | None:
    """Of namesakes, the one last spoken of, unless that sentence spoke of two."""
    if len(choices) == 1:
        return choices[0]
    seen = sorted((person for person in choices if person in last_seen), key=last_seen.__getitem__, reverse=True)
    if not seen or (len(seen) > 1 and last_seen[seen[0]][1] == last_seen[seen[1]][1]):
        return None
    return seen[0]
