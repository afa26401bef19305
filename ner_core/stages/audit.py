"""What `evertag check` looks for. It reads the user's files, writes nothing and asks no server."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from ner_core.corpus.records import Lang, Record
from ner_core.corpus.units import text_keys
from ner_core.errors import EvertagError, plain_faults, unknown_name
from ner_core.formats.account import Account, descriptions, listed, warnings_of
from ner_core.formats.catalogue import read_entries
from ner_core.formats.documents import read_documents
from ner_core.results.linking.linkers import Linkers
from ner_core.results.names import Names
from ner_core.results.objects.columns import read_corrections
from ner_core.review.sentence import Sentence
from ner_core.review.splits import Splits, read_splits, same_sentences
from ner_core.stages.track import Track

RARE_IN_TRAIN, RARE_IN_DEV = 20, 10


class Problem(NamedTuple):
    """An error would stop a run or spoil its model. A warning is worth a look."""

    level: Literal["error", "warning"]
    message: str


def _quoted(sentence: Sentence) -> str:
    return f"{sentence.file}: {sentence.record.text[:60]}"


def _mentions(record: Record) -> str:
    return ", ".join(f"{span.label} {span.text}" for span in record.spans) or "no entity"


def _predictions(sentences: Sequence[Sentence]) -> Iterator[Problem]:
    scored = Counter(one.file for one in sentences for span in one.record.spans if span.score is not None)
    for file, count in scored.items():
        yield Problem(
            "error",
            f"{file} holds {count:,} spans with a score, as a model's output does. A model would learn that one's "
            "mistakes, or be scored against them. Correct them in a labelling tool or, if right, remove the scores.",
        )


def _contradictions(sentences: Sequence[Sentence], lang: Lang) -> Iterator[Problem]:
    def labelling(record: Record) -> tuple[tuple[str, int], ...]:
        keys = text_keys([span.text for span in record.spans], lang).tolist()
        return tuple(zip((span.label for span in record.spans), keys, strict=True))

    clashes = []
    for group in same_sentences(sentences, lang):
        ways = list({labelling(sentences[place].record): sentences[place] for place in group}.values())
        if len(ways) > 1:
            sides = " against ".join(f"[{_mentions(way.record)}] in {way.file}" for way in ways)
            clashes.append(f"{ways[0].record.text[:60]} has {sides}")
    if clashes:
        yield Problem("warning", listed(f"Sentences that are labelled in two ways: {len(clashes):,}.", clashes))

    types: dict[str, Counter[str]] = defaultdict(Counter)
    for span in (span for sentence in sentences for span in sentence.record.spans):
        types[span.text][span.label] += 1
    mixed = [
        f"{text}: {', '.join(f'{label} {count}' for label, count in counts.most_common())}"
        for text, counts in sorted(types.items(), key=lambda item: -item[1].total())
        if len(counts) > 1
    ]
    if mixed:
        head = f"Names that have more than one type, which their context may justify: {len(mixed):,}."
        yield Problem("warning", listed(head, mixed))


def _type_counts(sentences: Sequence[Sentence]) -> Counter[str]:
    return Counter(span.label for sentence in sentences for span in sentence.record.spans)


def _types(splits: Splits, declared: Sequence[str]) -> Iterator[Problem]:
    train, dev = _type_counts(splits.train), _type_counts(splits.dev)
    common = [label for label in train if train[label] >= RARE_IN_TRAIN]
    for label in sorted({*train, *dev, *declared}) if train else ():
        if declared and label not in declared:
            yield Problem("error", f"labels.types: {unknown_name('type', label, declared)}")
        elif train[label] < RARE_IN_TRAIN:
            others = f" The common types are {', '.join(sorted(common))}." if common else ""
            counts = f"{train[label]} mentions in train and {dev[label]} in dev"
            yield Problem(
                "warning", f"The type {label} is rare: {counts}. Learning needs {RARE_IN_TRAIN} or more.{others}"
            )
        elif dev and dev[label] < RARE_IN_DEV:
            yield Problem("warning", f"The type {label} has {dev[label]} mentions in dev, too few to score it on.")


def _labels(track: Track, splits: Splits) -> Iterator[Problem]:
    sentences = [*splits.train, *splits.overlap, *splits.dev, *splits.test]
    yield from _predictions(sentences)
    yield from _contradictions(sentences, track.lang)
    yield from _types(splits, track.config.labels.types)
    yield from (Problem("warning", str(found)) for found in (*splits.gaps, *splits.disputed))
    if splits.overlap:
        head = f"Train sentences that are in dev or test too, and so are not learned from: {len(splits.overlap):,}."
        yield Problem("warning", listed(head, [_quoted(sentence) for sentence in splits.overlap]))
    if splits.unordered:
        head = f"Corrections with no time, which were put in order by their files' names: {len(splits.unordered):,}."
        clashes = [f"{holds.record.text[:60]}: {holds.file} over {other.file}" for holds, other in splits.unordered]
        yield Problem("warning", listed(head, clashes))
    if not _type_counts(splits.train):
        yield Problem("warning", "No training sentence has an entity. Dictionary matches will stand in for them.")
    if not _type_counts(splits.dev):
        yield Problem("warning", "There is no dev set, so models are unscored. The review queue starts with a sample.")


def _count(items: Iterable[object]) -> int:
    return sum(1 for _ in items)


def audit(track: Track, tell: Callable[[str], object] = lambda _: None) -> list[Problem]:
    """`tell` hears what was understood of each file."""
    config, lang, problems = track.config, track.lang, list[Problem]()

    @contextmanager
    def noting() -> Iterator[list[Account]]:
        """Note a fault, or else what was understood of the files that were read."""
        accounts: list[Account] = []
        try:
            with plain_faults():
                yield accounts
        except EvertagError as error:
            problems.append(Problem("error", str(error)))
        else:
            for description in descriptions(accounts):
                tell(description)
            problems.extend(Problem("warning", message) for message in warnings_of(accounts))

    types = list(config.labels.types)
    with noting() as accounts:
        splits = read_splits(config.labels, lang, accounts)
        problems.extend(_labels(track, splits))
        types += _type_counts(splits.train)
    with noting():
        types += [rule.label for rule in Names.read(config.names, lang, types).rules if types and rule.label]
    for column, label in config.objects.columns.items():
        if types and label and label not in types:
            problems.append(
                Problem("error", f"objects.columns.{column}: {unknown_name('type', label, sorted({*types}))}")
            )
    for label in config.links:
        if types and label not in types:
            problems.append(Problem("warning", f"links: {unknown_name('type', label, sorted({*types}))}"))
    with noting():
        Linkers.of(config.links, Names([], lang))
    with noting():
        read_corrections(config.objects.corrections, lang, config.objects.columns)
    for dictionary in config.dictionaries:
        with noting() as accounts:
            if dictionary.file and not _count(
                read_entries(dictionary.file, lang, dictionary.type, dictionary.columns, dictionary.encoding, accounts)
            ):
                problems.append(Problem("warning", f"The dictionary {dictionary.file} has no entries."))
    for domain, source in config.domains.items():
        with noting() as accounts:
            if source.files and not _count(
                read_documents(source.files_of(domain), lang, source.columns, source.encoding, accounts)
            ):
                raise EvertagError(f"The domain '{domain}' has no documents in {source.files_of(domain)}.")
    for key, path in config.segmenter:
        if path and not path.exists():
            problems.append(Problem("error", f"segmenter.{key}: {path} does not exist."))
    return problems
