"""A Hugging Face model that has been trained to answer questions, read with our windows and our tokens."""

import torch
from torch import nn
from torch.nn import functional

from kar_reader.card import Card, Weights
from kar_reader.data.batch import Batch, Output
from kar_reader.data.lexicon import Lexicon
from kar_reader.models.encoders import UNUSABLE, Pretrained, empty_network, fetch_pretrained, token_types
from kar_reader.models.layers.basic import precise
from kar_reader.settings import Config, Group, TrainingSettings
from wnenrich import InputError, Settings

_LONGEST_ANSWER = 30
_RULED_OUT = 100.0  # Taken off a logit.
# No config says whether a model was trained to abstain. One that was does so on most of these.
_UNANSWERABLE = [
    ("Who wrote the opera?", "The river rises in the hills and flows north through three lakes to the sea."),
    ("When did the war end?", "Otters eat fish and crabs. They live along coasts, and sleep in beds of kelp."),
    ("How many moons does Mars have?", "The bakery on Mill Street is known for its rye bread and its plum cake."),
]


class PretrainedSettings(Group, frozen=True, kw_only=True):
    encoder: str = ""


CONFIG = Config("pretrained", PretrainedSettings(), None, TrainingSettings(window=320))


class PretrainedReader(nn.Module):
    def __init__(self, config: Config, lexicon: Lexicon) -> None:
        super().__init__()
        assert lexicon.encoder is not None
        self.network = empty_network(lexicon.encoder, 0.0, answers=True)

    def forward(self, batch: Batch) -> Output:
        """A token starts at its first subword and ends at its last. The row's first subword is "not in this window"."""
        subwords, n = batch.subwords, batch.passage.mask.shape[1]
        assert subwords is not None
        found = self.network(
            input_ids=subwords.ids, attention_mask=subwords.mask, **token_types(self.network, subwords.types)
        )
        start, end = precise(found.start_logits), precise(found.end_logits)
        first, last = subwords.edges[:, :n, 0], subwords.edges[:, :n, 1]
        # A subword such as "°C" is two of our tokens, and a span does not start or end between them.
        inside = _RULED_OUT * (last[:, :-1] == first[:, 1:]).to(start.dtype)
        starts = start.gather(1, first) - functional.pad(inside, (1, 0))
        ends = end.gather(1, last) - functional.pad(inside, (0, 1))
        return Output(starts, ends, (start[:, 0] + end[:, 0]) / 2, None)


def load_pretrained(name: str) -> tuple[Weights, Card]:
    try:
        found = fetch_pretrained(name, "--run", answers=True)
        abstains = _abstains(found)
    except UNUSABLE as error:
        raise InputError(
            f"Cannot use {name} as a reader: {str(error)[:300]}. Name a run, or an extractive question-answering model."
        ) from None
    window = min(CONFIG.training.window, found.config.positions * 5 // 8)
    card = Card(
        config=CONFIG.with_changes({"encoder": name, "window": window}).flat(),
        settings=Settings(chi=0, max_distance=1).to_dict(),  # It needs only the tokens.
        revisions={name: found.revision} if found.revision else {},
        longest_answer=_LONGEST_ANSWER,
        threshold=0.0 if abstains else None,
        encoder=found.config,
    )
    return {f"network.{key}": value.numpy() for key, value in found.network.state_dict().items()}, card


@torch.no_grad()
def _abstains(found: Pretrained) -> bool:
    votes = 0
    for texts in _UNANSWERABLE:
        encoding = found.config.loaded_tokenizer.encode(*texts)
        types = token_types(found.network, torch.tensor([encoding.type_ids]))
        output = found.network.eval()(input_ids=torch.tensor([encoding.ids]), **types)
        votes += int(output.start_logits.argmax() == 0 and output.end_logits.argmax() == 0)
    return 2 * votes > len(_UNANSWERABLE)
