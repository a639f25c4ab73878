"""The Knowledge Aided Reader (Wang and Jiang, 2018, section 4). Capitals in comments are the paper's."""

import torch
from torch import Tensor, nn

from kar_reader.config import Config
from kar_reader.data.batch import Batch, Output, Texts
from kar_reader.data.examples import N_TAGS
from kar_reader.data.features import N_FEATURES
from kar_reader.layers.attention import Attention, Similarity
from kar_reader.layers.basic import Highway, lowered, masked_softmax, weighted_sum
from kar_reader.layers.embeddings import LexicalEmbedding, look_up
from kar_reader.layers.recurrent import BiRNN

_FEATURE_WIDTH = 32


class KAR(nn.Module):
    def __init__(self, config: Config, vector_size: int) -> None:
        super().__init__()
        self.config = config
        width, attention = 2 * config.hidden_size, config.attention_size

        def fusion(inputs: int) -> tuple[nn.Module, int]:
            if config.fusion == "highway":
                return Highway(inputs), inputs
            return nn.Sequential(nn.Linear(inputs, width), nn.ReLU()), width

        def recurrent(inputs: int) -> BiRNN:
            return BiRNN(inputs, config.hidden_size, config.dropout)

        self.lexical = LexicalEmbedding(config, vector_size)
        inputs = self.lexical.width
        if config.features:
            self.tags = nn.Embedding(N_TAGS, _FEATURE_WIDTH)
            nn.init.normal_(self.tags.weight, std=0.3)
            self.features = nn.Linear(N_FEATURES, _FEATURE_WIDTH)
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

        self.summary = Attention(width, attention, dropout=config.dropout)
        self.start = Attention(width, attention, width, config.dropout)
        self.end = Attention(width, attention, 2 * width, config.dropout)
        self.no_answer = nn.Sequential(nn.Linear(3 * width, attention), nn.Tanh(), nn.Linear(attention, 1))

    def forward(self, batch: Batch) -> Output:
        mask, question_mask = batch.passage.mask, batch.question.mask
        passage, question = self.lexical(batch.words, batch.distinct_passages, batch.question)  # L
        if self.config.features:  # They describe the pair, so a passage's questions can share nothing further.
            passage = self._with_features(batch.spread(passage), batch.passage, batch.passage_features)
            question = self._with_features(question, batch.question, batch.question_features)
            passage, enhanced = self._encode_passage(passage, batch.passage)
        else:
            passage, enhanced = map(batch.spread, self._encode_passage(passage, batch.distinct_passages))
        question = self.context(question, question_mask)  # C_Q
        alignment = self.similarity(enhanced, self._enhance(question, passage, batch.question))  # A

        to_question = masked_softmax(alignment, question_mask.unsqueeze(1), dim=2)
        to_passage = masked_softmax(alignment, mask.unsqueeze(2), dim=1)
        attended_question = to_question @ question  # R_Q
        attended_passage = to_question @ (to_passage.mT @ passage)  # R_P
        joined = [passage, attended_question, passage * attended_question, passage * attended_passage]
        memory = self.memory(self.memory_fusion(torch.cat(joined, -1)), mask)  # G

        joined = [memory, self.self_matching.over_links(memory, memory, batch.passage.links)]
        refined = self.refining(self.refining_fusion(torch.cat(joined, -1)), mask)  # H
        if self.config.fusion == "projection":  # What a highway's carry gate would let through.
            refined = refined + memory

        summary = self.summary.pool(question, question_mask)
        start = self.start.scores(refined, summary)
        query = torch.cat([summary, weighted_sum(start, mask, refined)], -1)
        end = self.end.scores(refined, query)
        no_answer = self.no_answer(torch.cat([query, weighted_sum(end, mask, refined)], -1)).squeeze(1)
        return Output(start, end, no_answer, alignment)

    def _with_features(self, words: Tensor, texts: Texts, features: Tensor | None) -> Tensor:
        return torch.cat([words, self.features(features) + look_up(lowered(self.tags.weight), texts.tags)], -1)

    def _encode_passage(self, words: Tensor, texts: Texts) -> tuple[Tensor, Tensor]:
        """C_P and B_P."""
        passage = self.context(words, texts.mask)
        return passage, self._enhance(passage, passage, texts)

    def _enhance(self, words: Tensor, passage: Tensor, texts: Texts) -> Tensor:
        return self.enhancement_fusion(torch.cat([words, self.enhancement.over_links(words, passage, texts.links)], -1))
