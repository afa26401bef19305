"""The CRF against enumeration of all paths, and against pytorch-crf."""

import itertools
import math
import re

import numpy as np
import pytest
import torch
import torchcrf

from ner_core import Record, Span
from ner_core.corpus.records import UNCOVERED
from ner_core.corpus.units import units_of
from ner_core.learn.neural.crf import Crf
from ner_core.tagging.decoding import decode
from ner_core.tagging.lattice import Lattice
from ner_core.tagging.tags import FREE, Tagset

TAGSET = Tagset(("A", "B"))
LENGTHS = torch.tensor([4, 1, 3])


def legal_paths(length):
    spelled = "obiesBIES"
    paths = itertools.product(range(9), repeat=length)
    return [p for p in paths if re.fullmatch("(o|s|S|bi*e|BI*E)*", "".join(spelled[tag] for tag in p))]


def path_scores(crf, emissions, row):
    paths = torch.tensor(legal_paths(int(LENGTHS[row])))
    scores = emissions[torch.arange(paths.shape[1]), row, paths].sum(1)
    scores = scores + crf.start_transitions[paths[:, 0]] + crf.end_transitions[paths[:, -1]]
    return paths, scores + crf.transitions[paths[:, :-1], paths[:, 1:]].sum(1)


@pytest.fixture(params=[(0, 1), (1, 3), (2, 20)], ids=["mild", "sharp", "extreme"])
def case(request):
    seed, scale = request.param
    torch.manual_seed(seed)
    crf = Crf(TAGSET)
    for weights in crf.parameters():
        torch.nn.init.normal_(weights)
    return crf, (scale * torch.randn(4, 3, 9)).requires_grad_()


def test_best_path_and_every_run_of_it_have_the_enumerated_probability(case):
    crf, emissions = case
    lattice = Lattice(emissions.detach().numpy(), LENGTHS.numpy(), crf.moves().detach().numpy())
    best = lattice.best_paths()
    opening, closing = lattice.log_odds_along(best)
    for row, length in enumerate(LENGTHS.tolist()):
        paths, scores = (values.detach() for values in path_scores(crf, emissions, row))
        assert best[:length, row].tolist() == paths[scores.argmax()].tolist()
        assert lattice.log_partition()[row] == pytest.approx(scores.logsumexp(0).item(), abs=1e-4)
        for start, end in itertools.combinations(range(length + 1), 2):
            agreeing = (paths[:, start:end].numpy() == best[start:end, row]).all(1)
            expected = scores.softmax(0)[agreeing].sum().item()
            assert np.exp(opening[start, row] + closing[end - 1, row]) == pytest.approx(expected, abs=1e-4)


def test_an_uncovered_type_may_be_anywhere_outside_the_labels(case):
    crf, emissions = case
    records = [
        Record("甲乙丙丁", [Span(1, 2, "A", "乙")], {UNCOVERED: ["B"]}),
        Record("甲"),
        Record("甲乙丙", (), {UNCOVERED: ["A"]}),
    ]
    tags = torch.tensor([[0, 0, 0], [4, 0, 0], [0, 0, 0], [0, 0, 0]])
    loss = crf.loss(emissions, LENGTHS, tags, uncovered=torch.from_numpy(TAGSET.uncovered(records)))
    for row, pattern in enumerate(["[oS]s[oBES]{2}", "o", "[obies]{3}"]):
        paths, scores = path_scores(crf, emissions, row)
        agreeing = [bool(re.fullmatch(pattern, "".join("obiesBIES"[tag] for tag in path))) for path in paths]
        assert loss[row].item() == pytest.approx((scores.logsumexp(0) - scores[agreeing].logsumexp(0)).item(), abs=1e-3)


@pytest.mark.parametrize("missed", [1, 0.5])
def test_partial_label_loss_and_its_gradient_match_enumeration(case, missed):
    crf, emissions = case
    tags = torch.tensor([[FREE, 4, 5], [2, 0, 7], [FREE, 0, FREE], [0, 0, 0]])
    expected = []
    for row, length in enumerate(LENGTHS.tolist()):
        paths, scores = path_scores(crf, emissions, row)
        agreeing = ((paths == tags[:length, row]) | (tags[:length, row] == FREE)).all(1)
        unlabelled = (torch.isin(paths, torch.tensor([1, 4, 5, 8])) & (tags[:length, row] == FREE)).sum(1)
        expected.append(scores.logsumexp(0) - (scores + unlabelled * math.log(missed))[agreeing].logsumexp(0))
    loss, expected = crf.loss(emissions, LENGTHS, tags, missed), torch.stack(expected)
    torch.testing.assert_close(loss, expected, atol=1e-3, rtol=1e-4)
    weights, wrt = torch.tensor([1.0, 2.0, 0.5]), [emissions, *crf.parameters()]
    for ours, theirs in zip(*(torch.autograd.grad(one @ weights, wrt) for one in (loss, expected)), strict=True):
        torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)


def test_loss_on_full_labels_is_pytorch_crfs_with_illegal_steps_barred(case):
    crf, emissions = case
    moves, plain = crf.moves(), torchcrf.CRF(9)
    plain.load_state_dict(
        {"transitions": moves[:9, :9], "start_transitions": moves[9, :9], "end_transitions": moves[:9, 9]}
    )
    tags = torch.tensor([[1, 4, 5], [2, 0, 7], [3, 0, 8], [0, 0, 0]])
    expected = -plain(emissions, tags, torch.arange(4)[:, None] < LENGTHS, reduction="none")
    torch.testing.assert_close(crf.loss(emissions, LENGTHS, tags), expected, atol=1e-3, rtol=1e-4)


def test_the_soft_loss_pulls_the_marginals_to_the_teachers(case):
    crf, emissions = case
    teacher = torch.randn(4, 3, 9).softmax(-1)
    (gradient,) = torch.autograd.grad(crf.soft_loss(emissions, LENGTHS, teacher).sum(), emissions)
    for row, length in enumerate(LENGTHS.tolist()):
        paths, scores = path_scores(crf, emissions, row)
        own = (torch.nn.functional.one_hot(paths, 9) * scores.softmax(0)[:, None, None]).sum(0)
        torch.testing.assert_close(gradient[:length, row], own - teacher[:length, row], atol=1e-3, rtol=1e-3)
        assert not gradient[length:, row].any()


@pytest.mark.parametrize("seed", range(10))
def test_skipping_plain_units_changes_no_tag_and_hardly_any_probability(case, seed):
    random, moves = np.random.default_rng(seed), case[0].moves().detach().numpy()
    bounds = np.append(0, random.integers(0, 40, 30).cumsum())
    emissions = random.normal(0, 3, (bounds[-1], 9)).astype(np.float32)
    emissions[:, 0] += random.choice([0, 25], len(emissions) // 3 + 1, p=[0.3, 0.7]).repeat(3)[: len(emissions)]
    reading = decode(emissions, bounds, moves, 1.5, with_marginals=True)
    assert 0.2 < (reading.marginals[:, 1:] == 0).all(1).mean() < 0.8
    for start, end in itertools.pairwise(np.unique(bounds)):
        whole = Lattice(emissions[start:end, None] / 1.5, np.array([end - start]), moves / 1.5)
        best = whole.best_paths()
        assert reading.tags[start:end].tolist() == best[:-1, 0].tolist()
        assert reading.marginals[start:end] == pytest.approx(whole.marginals()[:-1, :-1, 0], abs=0.003)
        (opening, closing), (firsts, lasts) = whole.log_odds_along(best), np.triu_indices(end - start)
        expected = np.exp(opening[firsts, 0] + closing[lasts, 0])
        assert reading.probability(start + firsts, start + lasts + 1) == pytest.approx(expected, abs=0.003)


def test_soft_mentions_give_back_the_marginals_that_they_came_from(case, monkeypatch):
    monkeypatch.setattr("ner_core.tagging.tags._NEGLIGIBLE", 1e-6)
    emissions = np.random.default_rng(0).normal(0, 2, (9, 9)).astype(np.float32)
    marginals = decode(emissions, np.array([0, 9]), case[0].moves().detach().numpy(), with_marginals=True).marginals
    mentions, scores = TAGSET.decode_soft(marginals)
    spans = [Span(start, end, "AB"[row], "", score) for start, end, row, score in zip(*mentions, scores, strict=True)]
    table, rows = TAGSET.encode_soft([Record("x" * 9, spans)], units_of(["x" * 9], "zh"))
    assert table[rows] == pytest.approx(marginals, abs=1e-3)
