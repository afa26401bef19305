import pytest
import torch
from torch import nn

from ner_core.learn.job import Run
from ner_core.learn.loop import optimise, seeded
from ner_core.learn.recipes import Optimiser

BATCHES = [torch.tensor([step % 5, step % 3]) for step in range(40)]


def trained(run, score=None, subject="", **settings):
    torch.manual_seed(0)
    module = nn.Sequential(nn.Embedding(5, 4, sparse=True), nn.Dropout(0.3), nn.Linear(4, 1))
    scorer = score and (lambda: score(module))
    history = optimise(
        module, BATCHES, lambda ids: (module(ids) - 1).square().sum(), scorer, Optimiser(**settings), run, subject
    )
    return module, history


def test_a_resumed_run_ends_exactly_as_an_unbroken_one(tmp_path):
    def score(module):
        return -(module(torch.arange(5)) - 1).square().sum().item()

    def interrupt(message):
        if message.startswith("step 25"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(Run(1, interrupt, tmp_path / "checkpoint"), score)
    messages = []
    resumed, history = trained(Run(1, messages.append, tmp_path / "checkpoint"), score)
    unbroken, expected = trained(Run(1), score)
    assert messages[0] == "resuming at step 20 of 40"
    assert history == expected
    assert history[-1][1] > history[0][1]
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


def test_a_checkpoint_of_another_subject_is_passed_over(tmp_path):
    trained(Run(2, checkpoint=tmp_path / "checkpoint"), subject="other features")
    assert (tmp_path / "checkpoint").exists()
    afresh, _ = trained(Run(1, checkpoint=tmp_path / "checkpoint"))
    torch.testing.assert_close(afresh.state_dict(), trained(Run(1))[0].state_dict(), rtol=0, atol=0)


def test_every_core_means_those_that_the_process_may_use(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # it counts as a container's quota does
    with seeded(0, 4):
        assert torch.get_num_threads() == 4
        with seeded(0, 0):
            assert torch.get_num_threads() == 1


def test_it_stops_when_the_score_stalls_and_keeps_the_best_weights():
    scores, seen = iter([1, 3, 2, 2, 9]), []

    def score(module):
        seen.append(module[2].bias.item())
        return next(scores)

    module, history = trained(Run(), score, patience=2)
    assert history == [(5, 1), (10, 3), (15, 2), (20, 2)]
    assert module[2].bias.item() == seen[1] != seen[-1]
