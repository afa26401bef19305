"""The one tagger: features → an encoder → a CRF."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ner_core.corpus.hashing import Array
from ner_core.learn.neural.crf import Crf
from ner_core.learn.neural.elmo import Elmo, FrozenLayers
from ner_core.learn.neural.inputs import Batch, Categories, LetterCnn, OneHotPos, WordVectors
from ner_core.learn.neural.recurrent import BiLstm, dropout
from ner_core.learn.neural.settings import NetworkSettings
from ner_core.tagging.features import Featurizer
from ner_core.tagging.knowledge import VALUES_PER_LABEL
from ner_core.tagging.tags import Tagset

_VOTE_SCALE = 5  # so that these few weights can grow large at the dense layers' learning rate


@dataclass(frozen=True)
class Pretrained:
    """What earlier stages learned without labels."""

    elmo: FrozenLayers | None = None
    vectors: Tensor | None = None
    transformer: nn.Module | None = None


def _kinship(tagset: Tagset) -> Tensor:
    """[votes, tags]: each vote is for a type or for a role. So few labels go far, and many types cost little."""
    label, role = (torch.arange(len(tagset)) + 3) // 4, torch.from_numpy(tagset.roles)
    return torch.cat([functional.one_hot(label), functional.one_hot(role)[:, 1:]], 1).T.float()


class Network(nn.Module):
    def __init__(self, settings: NetworkSettings, featurizer: Featurizer, tagset: Tagset, given: Pretrained) -> None:
        super().__init__()
        self.settings, tags, kinship = settings, len(tagset), _kinship(tagset)
        sizes = {name: len(keys) for name, keys in featurizer.vocabularies.items()}
        row_size = settings.width + settings.window * len(kinship)
        self.categories = Categories(sizes["ids"], row_size) if "ids" in sizes else None
        self.elmo = Elmo(given.elmo) if given.elmo else None
        self.dense = nn.ModuleList()
        if given.vectors is not None:
            prefixed = len(tagset.labels) if "prefix" in featurizer.names else 0
            self.dense.append(WordVectors(given.vectors, prefixed, settings.prefix_size))
        if "pos" in sizes:
            self.dense.append(OneHotPos(sizes["pos"]))
        if "letters" in sizes:
            self.dense.append(LetterCnn(sizes["letters"]))
        if given.transformer:
            self.dense.append(given.transformer)
        size = sum(layer.size for layer in [*self.dense, self.elmo] if layer)
        # Dense features are projected to the embeddings' width, which makes the LSTM several times cheaper.
        self.projection = nn.Linear(size, settings.width) if size else None
        self.encoder = BiLstm(settings.width, settings.hidden) if settings.hidden else None
        self.head = nn.Linear(2 * settings.hidden or settings.width, tags)
        known = len(tagset.labels) * VALUES_PER_LABEL * ("prefix" in featurizer.names)
        self.knowledge_votes = nn.Parameter(torch.zeros(known, tags)) if known and settings.window else None
        self.prelabels = nn.Parameter(torch.eye(tags)) if settings.prelabel_threshold else None
        self.crf = Crf(tagset)
        self.kinship: Tensor
        self.register_buffer("kinship", kinship, persistent=False)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor | None]:
        """[steps, sentences, tags]: the CRF's emissions, the encoder's own scores, and the window's."""
        lengths, width, rate = batch["lengths"], self.settings.width, self.settings.dropout
        summed, window = [], None
        if self.categories:
            embedded = self.categories(batch["ids"])
            summed.append(dropout(embedded[..., :width], rate, self.training))
            window = self._window_scores(embedded[..., width:], lengths) if self.settings.window else None
        if window is not None and self.knowledge_votes is not None:
            window = window + batch["knowledge"] @ (_VOTE_SCALE * self.knowledge_votes)
        if self.projection:
            dense = [layer(batch) for layer in self.dense] + ([self.elmo(batch["elmo"], lengths)] if self.elmo else [])
            summed.append(self.projection(dropout(torch.cat(dense, -1), rate, self.training)))
        states = sum(summed[1:], summed[0])
        if "shown" in batch:  # training hides some units altogether
            states = states * batch["shown"]
        if self.encoder:
            states = dropout(self.encoder(states, lengths), rate, self.training)
        scores = self.head(states)
        emissions = scores if window is None else scores + window
        if self.prelabels is not None:
            # SCRNER's relabeling: the tags that the softmax is sure of enter the CRF as features.
            sure = emissions.softmax(-1) > self.settings.prelabel_threshold
            return emissions + sure.float() @ self.prelabels, scores, window
        return emissions, scores, window

    def _window_scores(self, votes: Tensor, lengths: Tensor) -> Tensor:
        """A classic linear CRF's scores: each unit's features vote on its own tag and on its neighbours'."""
        reach, steps = self.settings.window // 2, votes.shape[0]
        real = torch.arange(steps, device=votes.device)[:, None] < lengths
        shares = functional.pad(votes * real[..., None], (0, 0, 0, 0, reach, reach)).split(len(self.kinship), -1)
        shifted = [share[offset : offset + steps] for offset, share in enumerate(shares)]
        return sum(shifted[1:], shifted[0]) @ self.kinship

    def tensors(self, inputs: Mapping[str, Array]) -> dict[str, Tensor]:
        return {name: torch.from_numpy(array).to(self.head.weight.device) for name, array in inputs.items()}

    def emissions(self, inputs: Mapping[str, Array]) -> Array:
        with torch.no_grad():
            return self.eval()(self.tensors(inputs))[0].numpy(force=True)
