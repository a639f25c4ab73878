"""The Knowledge Aided Reader (Wang and Jiang, 2018, section 4). Capitals in comments are the paper's."""

from typing import Literal

import torch
from msgspec.structs import replace
from torch import Tensor, nn

from kar_reader.data.batch import Batch, Output, Texts
from kar_reader.data.examples import N_TAGS
from kar_reader.data.features import count_features
from kar_reader.data.lexicon import Lexicon
from kar_reader.models.layers.attention import Attention, Similarity
from kar_reader.models.layers.basic import Highway, masked_softmax, weighted_sum
from kar_reader.models.layers.embeddings import EmbeddingSettings, LexicalEmbedding, look_up
from kar_reader.models.layers.recurrent import BiRNN
from kar_reader.settings import Config, LinkSettings, Rule, TrainingSettings, Width
from wnenrich import KINDS, SUPERSENSES

_FEATURE_WIDTH = 32
_BIAS_GAIN = 10  # A useful bias is a few nats, which is far for one weight to travel.


class KarSettings(EmbeddingSettings, frozen=True, kw_only=True):
    """The defaults are the paper's."""

    hidden_size: Width = 300
    attention_size: Width = 600
    fusion: Literal["highway", "projection"] = "highway"
    features: bool = False
    line_breaks: bool = False
    rule: Rule = None


_AS_PUBLISHED = TrainingSettings(
    dropout=0.2,
    window=800,
    limit_answers=False,
    epochs=30,
    batch_size=40,
    optimizer="adam",
    learning_rate=5e-4,
    weight_decay=0.0,
    schedule="constant",
    average=0.999,
    patience=5,
)
_NARROW = KarSettings(
    character_size=16, max_characters=16, max_synonyms=8, word_size=128, hidden_size=64, attention_size=64
)
_SMALL = replace(_NARROW, dependency_embedding=False, synonymy_embedding=False, fusion="projection", features=True)
PRESETS = [
    Config("kar", KarSettings(vectors=None, vocabulary="training"), LinkSettings(), _AS_PUBLISHED),
    Config("kar-narrow", _NARROW, LinkSettings(), TrainingSettings(epochs=8)),
    Config("kar-small", _SMALL, LinkSettings(), TrainingSettings()),
]


class KAR(nn.Module):
    def __init__(self, config: Config, lexicon: Lexicon) -> None:
        super().__init__()
        settings: KarSettings = config.architecture
        self.settings, dropout = settings, config.training.dropout
        width, attention = 2 * settings.hidden_size, settings.attention_size

        def fusion(inputs: int) -> tuple[nn.Module, int]:
            if settings.fusion == "highway":
                return Highway(inputs), inputs
            return nn.Sequential(nn.Linear(inputs, width), nn.ReLU()), width

        def recurrent(inputs: int) -> BiRNN:
            return BiRNN(inputs, settings.hidden_size, dropout)

        self.lexical = LexicalEmbedding(settings, lexicon.vector_size, attention, dropout)
        inputs = self.lexical.width
        if settings.features:
            self.tags = nn.Embedding(N_TAGS, _FEATURE_WIDTH)
            nn.init.normal_(self.tags.weight, std=0.3)
            self.features = nn.Linear(count_features(lexicon.inputs), _FEATURE_WIDTH)
            nn.init.normal_(self.features.weight, std=0.5)
            inputs += _FEATURE_WIDTH
        self.context = recurrent(inputs)

        self.enhancement = Attention(width, attention, width)
        self.enhancement_fusion, enhanced = fusion(2 * width)
        self.similarity = Similarity(enhanced)
        self.memory_fusion, fused = fusion(4 * width)
        self.memory = recurrent(fused)

        self.self_matching = Attention(width, attention, width)
        self.refining_fusion, fused = fusion(2 * width)
        self.refining = recurrent(fused)

        self.summary = Attention(width, attention, dropout=dropout)
        self.start = Attention(width, attention, width, dropout)
        self.end = Attention(width, attention, 2 * width, dropout)
        self.no_answer = nn.Sequential(nn.Linear(3 * width, attention), nn.Tanh(), nn.Linear(attention, 1))

        self.is_graded = lexicon.inputs.is_graded
        if self.is_graded:
            self.kind_bias = nn.Parameter(torch.zeros(len(KINDS)))
        if self.is_graded and settings.features:
            self.supersenses = nn.Embedding(len(SUPERSENSES) + 1, _FEATURE_WIDTH)
            nn.init.normal_(self.supersenses.weight, std=0.3)

    def forward(self, batch: Batch) -> Output:
        mask, question_mask = batch.passage.mask, batch.question.mask
        passage, question = self.lexical(batch.words, batch.distinct_passages, batch.question)  # L
        if self.settings.features:  # They describe the pair, so a passage's questions can share nothing further.
            passage = self._with_features(batch.spread(passage), batch.passage)
            question = self._with_features(question, batch.question)
            passage, enhanced = self._encode_passage(passage, batch.passage)
        else:
            passage, enhanced = map(batch.spread, self._encode_passage(passage, batch.distinct_passages))
        question = self.context(question, question_mask)  # C_Q
        alignment = self.similarity(enhanced, self._enhance(question, passage, batch.question))  # A
        if self.is_graded:
            alignment = self._biased(alignment, batch.question)

        to_question = masked_softmax(alignment, question_mask.unsqueeze(1), dim=2)
        to_passage = masked_softmax(alignment, mask.unsqueeze(2), dim=1)
        attended_question = to_question @ question  # R_Q
        attended_passage = to_question @ (to_passage.transpose(1, 2) @ passage)  # R_P
        joined = [passage, attended_question, passage * attended_question, passage * attended_passage]
        memory = self.memory(self.memory_fusion(torch.cat(joined, -1)), mask)  # G

        joined = [memory, self.self_matching.over_links(memory, memory, batch.passage.links)]
        refined = self.refining(self.refining_fusion(torch.cat(joined, -1)), mask)  # H
        if self.settings.fusion == "projection":  # What a highway's carry gate would let through.
            refined = refined + memory

        summary = self.summary.pool(question, question_mask)
        start = self.start.scores(refined, summary)
        query = torch.cat([summary, weighted_sum(start, mask, refined)], -1)
        end = self.end.scores(refined, query)
        no_answer = self.no_answer(torch.cat([query, weighted_sum(end, mask, refined)], -1))[:, 0]
        return Output(start, end, no_answer, alignment)

    def _with_features(self, words: Tensor, texts: Texts) -> Tensor:
        described = self.features(texts.features) + look_up(self.tags.weight, texts.tags)
        if self.is_graded:
            described = described + look_up(self.supersenses.weight, texts.supersenses)
        return torch.cat([words, described], -1)

    def _biased(self, alignment: Tensor, question: Texts) -> Tensor:
        """Each link from the question adds its kind's weight, times the root of its strength, to its cell."""
        sources, targets, m = question.links[0], question.links[1], alignment.shape[2]
        bias = self.kind_bias.index_select(0, question.kinds) * question.strengths.sqrt() * _BIAS_GAIN
        return (
            alignment.flatten().index_add(0, targets * m + sources % m, bias.to(alignment.dtype)).view(alignment.shape)
        )

    def _encode_passage(self, words: Tensor, texts: Texts) -> tuple[Tensor, Tensor]:
        """C_P and B_P."""
        passage = self.context(words, texts.mask)
        return passage, self._enhance(passage, passage, texts)

    def _enhance(self, words: Tensor, passage: Tensor, texts: Texts) -> Tensor:
        return self.enhancement_fusion(torch.cat([words, self.enhancement.over_links(words, passage, texts.links)], -1))


MODEL = KAR
