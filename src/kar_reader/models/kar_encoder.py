"""A pretrained encoder that the links enter: as embeddings at its input, and as a bias on its attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kar_reader.data.batch import Batch, Output, Subwords
from kar_reader.data.features import N_HOP_COUNTS, count_features
from kar_reader.data.lexicon import Lexicon
from kar_reader.models.encoders import empty_network, token_types
from kar_reader.models.layers.basic import masked, precise
from kar_reader.models.layers.embeddings import look_up
from kar_reader.settings import MINILM, Config, Group, LinkSettings, Rule, TrainingSettings


class EncoderSettings(Group, frozen=True, kw_only=True):
    encoder: str = MINILM
    features: bool = True
    line_breaks: bool = False
    rule: Rule = None


_TRAINING = TrainingSettings(
    dropout=0.0, window=320, epochs=1, batch_size=16, optimizer="adam", learning_rate=2e-4, weight_decay=0.01
)
PRESETS = [Config("kar-encoder", EncoderSettings(), LinkSettings(), _TRAINING)]


class KarEncoder(nn.Module):
    """`features` and `bias` start at zero, which leaves the pretrained network unchanged."""

    # They have far to go from there, at a learning rate that suits the pretrained weights.
    INPUT_GAIN, BIAS_GAIN = 3, 400

    def __init__(self, config: Config, lexicon: Lexicon) -> None:
        super().__init__()
        assert lexicon.encoder is not None
        self.network = empty_network(lexicon.encoder, config.training.dropout)
        table = self.network.get_input_embeddings().requires_grad_(False)
        features = torch.zeros(count_features(lexicon.inputs), table.embedding_dim)
        self.features = nn.Parameter(features) if config.architecture.features else None
        # For a question word's links, for the same links turned round, and for a passage word's.
        bias = torch.zeros(3, N_HOP_COUNTS, self.network.config.num_attention_heads)
        self.bias = nn.Parameter(bias) if lexicon.encoder.takes_bias else None
        self.logits = nn.Linear(self.network.config.hidden_size, 3)

    def forward(self, batch: Batch) -> Output:
        """A token starts at its first subword and ends at its last. The row's first subword says "no answer"."""
        encoded, n = self.encode(batch), batch.passage.mask.shape[1]
        first, last = _subwords(batch).edges.unbind(2)
        with torch.autocast(encoded.device.type, enabled=False):  # In bfloat16, near scores would tie.
            start, end, none = self.logits(precise(encoded)).unbind(2)
        tokens = _at(encoded, first)
        similarity = tokens[:, :n] @ tokens[:, n:].transpose(1, 2)
        return Output(start.gather(1, first[:, :n]), end.gather(1, last[:, :n]), none[:, 0], similarity)

    def encode(self, batch: Batch) -> Tensor:
        """The network's last layer, (b, length, width)."""
        subwords = _subwords(batch)
        inputs = self.network.get_input_embeddings()(subwords.ids)
        if self.features is not None:
            features = functional.pad(torch.cat([batch.passage.features, batch.question.features], 1), (0, 0, 0, 1))
            inputs = inputs + _at(features, subwords.owners) @ self.features * self.INPUT_GAIN
        types = token_types(self.network, subwords.types)
        return self.network(inputs_embeds=inputs, attention_mask=self.attention_bias(batch), **types).last_hidden_state

    def attention_bias(self, batch: Batch) -> Tensor:
        """(b, heads, length, length), which every layer adds to its scores; or, if it cannot, the plain mask."""
        subwords = _subwords(batch)
        if self.bias is None:
            return subwords.mask
        (b, length), heads = subwords.mask.shape, self.bias.shape[2]
        kinds = _at(_link_kinds(batch), subwords.owners).gather(2, subwords.owners.unsqueeze(1).expand(-1, length, -1))
        rows, sources, targets = kinds.nonzero().unbind(1)
        values = look_up(self.bias.flatten(0, 1) * self.BIAS_GAIN, kinds[rows, sources, targets].long() - 1)
        bias = masked(values.new_zeros(b, 1, 1, length), subwords.mask[:, None, None]).repeat(1, heads, length, 1)
        first_head = (rows * heads * length + sources) * length + targets
        cells = first_head.unsqueeze(1) + torch.arange(heads, device=rows.device) * length * length
        return bias.view(-1).index_add_(0, cells.flatten(), values.flatten()).view(b, heads, length, length)


def _link_kinds(batch: Batch) -> Tensor:
    """(b, n + m + 1, n + m + 1): for two linked tokens, their row of the bias table, counted from 1."""
    passage, question = batch.passage, batch.question
    (b, n), m = passage.mask.shape, question.mask.shape[1]
    size = n + m + 1

    rows, asking, asked = question.links[1] // n, question.links[0] % m + n, question.links[1] % n
    hops = 1 + question.hops.clamp(max=N_HOP_COUNTS - 1)
    sources, targets = passage.links[0], passage.links[1]
    within = 1 + passage.hops.clamp(max=N_HOP_COUNTS - 1) + 2 * N_HOP_COUNTS
    cells = [
        (rows * size + asking) * size + asked,
        (rows * size + asked) * size + asking,
        (sources // n * size + sources % n) * size + targets % n,
    ]
    values = torch.cat([hops, hops + N_HOP_COUNTS, within]).to(torch.uint8)
    return values.new_zeros(b * size * size).scatter(0, torch.cat(cells), values).view(b, size, size)


def _subwords(batch: Batch) -> Subwords:
    assert batch.subwords is not None
    return batch.subwords


def _at(values: Tensor, places: Tensor) -> Tensor:
    """(b, length, width) at the places (b, k) of each row, to (b, k, width)."""
    row_starts = values.shape[1] * torch.arange(values.shape[0], device=places.device).unsqueeze(1)
    return values.flatten(0, 1).index_select(0, (places + row_starts).flatten()).view(*places.shape, -1)


MODEL = KarEncoder
