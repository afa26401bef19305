import pytest
import torch

from ner_core.learn.neural.elmo import Elmo, FrozenLayers, LanguageModel

IDS, LENGTHS = torch.tensor([[1, 5], [2, 6], [3, 9], [4, 9]]), torch.tensor([4, 2])


@pytest.fixture
def model():
    torch.manual_seed(0)
    return LanguageModel(12, 8).eval()


def test_a_sentence_gets_the_same_layers_alone_in_a_batch_and_after_other_text(model):
    alone = model.layers(IDS[:2, 1:], LENGTHS[1:])
    torch.testing.assert_close(model.layers(IDS, LENGTHS)[:2, 1:], alone)
    assert torch.equal(model.layers(IDS[:2, 1:], LENGTHS[1:]), alone)


def test_each_direction_sees_only_its_own_side(model):
    changed = IDS.clone()
    changed[1, 0] = 7
    moved = (model.layers(IDS, LENGTHS) - model.layers(changed, LENGTHS))[:, 0].abs().sum(1) > 0
    assert moved[:, :8].any(1).tolist() == [False, True, True, True]
    assert moved[:, 8:].any(1).tolist() == [True, True, False, False]


def test_padding_adds_nothing_to_the_loss(model):
    apart = 4 * model.loss(IDS[:, :1], LENGTHS[:1]) + 2 * model.loss(IDS[:2, 1:], LENGTHS[1:])
    torch.testing.assert_close(model.loss(IDS, LENGTHS), apart / 6)


def test_layers_are_computed_once_within_a_bound_and_only_the_mix_learns(model):
    computed = []
    model.tokens.register_forward_hook(lambda module, ids, output: computed.append(ids[0].shape[1]))
    layers = FrozenLayers(model, capacity=4 * 2 * 16 * 2)  # room for the first sentence only
    first, second = layers(IDS, LENGTHS), layers(IDS, LENGTHS)
    assert computed == [2, 1]
    torch.testing.assert_close(first, second, atol=1e-3, rtol=0)
    assert [name for name, one in Elmo(layers).named_parameters() if one.requires_grad] == ["shares", "gamma"]
