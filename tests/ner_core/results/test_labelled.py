import unicodedata

import pyarrow as pa
import pytest

from ner_core.corpus.domain_tables import ENTITIES, SENTENCES
from ner_core.corpus.records import UNCOVERED, Record, Span
from ner_core.corpus.units import text_keys
from ner_core.results.labelled import Labelled

TEXT = "Ông Hòa đến Thanh Hóa."
LABELS = Record(TEXT, [Span(4, 7, "PER", "Hòa"), Span(12, 21, "LOC", "Thanh Hóa")])


def shown(labels, texts, guesses):
    """One document with a sentence for each text. `guesses` are (sentence, mention, type)."""
    document = "\n".join(texts)
    where = [{"document_id": "1", "part": "text", "start": document.index(text)} for text in texts]
    keyed = zip(where, texts, text_keys(texts, "vi").tolist(), strict=True)
    sentences = pa.Table.from_pylist([row | {"text": text, "key": key} for row, text, key in keyed], SENTENCES)
    rows = []
    for number, text, label in guesses:
        start = where[number]["start"] + texts[number].index(text)
        rows.append(where[number] | {"start": start, "end": start + len(text), "text": text, "label": label})
    found = Labelled(labels, "vi").over(pa.Table.from_pylist(rows, ENTITIES), sentences, "news").to_pylist()
    assert all(document[row["start"] : row["end"]] == row["text"] for row in found)
    return [(row["text"], row["label"], row["labelled"]) for row in found]


@pytest.mark.parametrize(
    "spell",
    [
        str,
        str.upper,
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace("òa", "oà").replace("óa", "oá"),
        lambda text: text.replace(" ", " \u200b "),
    ],
)
def test_labels_replace_guesses_in_any_spelling(spell):
    guesses = [(0, "Huế", "LOC"), (1, spell("Ông"), "ORG"), (2, "Lan", "PER")]
    assert shown([LABELS], ["Huế mưa.", spell(TEXT), "Lan đi."], guesses) == [
        ("Huế", "LOC", False),
        (spell("Hòa"), "PER", True),
        (spell("Thanh Hóa"), "LOC", True),
        ("Lan", "PER", False),
    ]


def test_the_model_speaks_only_of_an_uncovered_type_and_outside_the_labels():
    people = Record(TEXT, LABELS.spans[:1], {UNCOVERED: ["LOC"]})
    guesses = [(0, "Ông Hòa", "LOC"), (0, "đến", "PER"), (0, "Thanh", "LOC")]
    assert shown([people], [TEXT], guesses) == [("Hòa", "PER", True), ("Thanh", "LOC", False)]
    assert shown([LABELS, people], [TEXT], guesses) == [("Hòa", "PER", True), ("Thanh Hóa", "LOC", True)]


def test_a_sentence_labelled_as_empty_has_no_mention():
    assert shown([LABELS, Record(TEXT)], [TEXT], [(0, "Hòa", "PER")]) == []
    assert shown([LABELS], [], []) == []
