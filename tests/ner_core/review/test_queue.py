from itertools import count

import numpy as np
import pandas as pd

from ner_core.corpus.records import Record, Span
from ner_core.review.queue import in_turn
from ner_core.review.stakes import by_disagreement, by_names, cells_among


def mentions(*rows):
    table = pd.DataFrame(rows, columns=["key", "text", "label", "score"]).astype({"key": np.uint64})
    return table.assign(document_id=(table["key"] // 10).astype(str))


def test_names_come_by_how_often_the_results_show_them_and_how_doubtful_they_are():
    found = mentions(
        *[(key, "故宫", "MC", 1.0) for key in range(100, 200)],
        *[(key, "明确", "CRD", 0.9) for key in range(200, 220)],
        *[(300, "页脚", "CRN", 0.9)] * 500,
        (400, "安阳", "UL", 1.0),
        (401, "安阳", "MC", 1.0),
        (500, "铜鼎", "CRN", 1.0),
    )
    labelled = [Record("故宫", [Span(0, 2, "MC", "故宫")])]
    unlabelled = np.setdiff1d(found["key"], [200]).astype(np.uint64)
    assert list(by_names(found, labelled, unlabelled))[:4] == [201, 400, 401, 300]
    assert list(by_names(found, [], unlabelled))[:5] == [100, 201, 400, 401, 300]
    assert not list(by_names(found[:0], labelled, unlabelled))


def test_a_cell_is_a_documents_first_mention_of_a_column_that_no_field_fills():
    found = mentions((10, "商", "CRD", 1), (11, "周", "CRD", 1), (12, "故宫", "MC", 1), (20, "唐", "CRD", 1))
    assert list(cells_among(found, {"dynasty": "CRD"}, {"2": {"dynasty"}})["text"]) == ["商"]


def test_a_sentence_is_disputed_if_the_student_alone_reads_it_otherwise():
    found = mentions((1, "商", "CRD", 1), (2, "周", "CRD", 1))
    says = {1: "商", 2: None, 3: "唐", 4: None}
    quick = ((key, Record("", [Span(0, 1, "CRD", text)] if text else [])) for key, text in says.items())
    assert list(by_disagreement(found, quick)) == [2, 3]


def test_orders_take_turns_and_none_repeats_another():
    assert in_turn([count(1), [50, 1, 2, 60], []], 6) == [1, 50, 2, 3, 60, 4]
    assert in_turn([[1], [1]], 6) == [1]
