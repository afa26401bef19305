import numpy as np
import torch

from benchmarks.baseline_rules import propagated, supported
from ner_core import Record, Span


def test_liao_teaches_only_a_name_that_its_own_document_is_sure_of_and_the_model_is_not():
    sure = Record("ab cd", [Span(0, 2, "A", "ab", 0.99)])
    doubted = Record("x ab yz", [Span(2, 4, "B", "ab", 0.4), Span(5, 7, "A", "yz", 0.5)])
    taught = supported([sure, doubted, Record("ab again")], ["one", "one", "another"])
    assert taught == [Record("x ab yz", [Span(2, 4, "A", "ab"), Span(5, 7, "?", "yz")])]


def test_luan_spreads_a_label_to_similar_units_only_and_leaves_it_as_it_is():
    states = torch.eye(2).repeat_interleave(11, 0) + 0.01 * torch.arange(22)[:, None]
    chances, fixed = np.full((22, 2), 0.5), np.arange(22) == 0
    chances[0] = 1, 0
    spread = propagated(torch.nn.functional.normalize(states), chances, fixed)[:, 0]
    assert spread[0] == 1
    assert (spread[1:11] > 0.52).all()
    assert (spread[11:] == 0.5).all()
