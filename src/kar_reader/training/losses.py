"""What training minimises."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from kar_reader.data.batch import Output, Values
from kar_reader.models.layers.basic import masked, precise


class Targets(NamedTuple):
    answers: Values  # (b, 2): the first and the last token, or -1 where the window does not hold the answer.


def relative_logits(output: Output, mask: Tensor, abstains: bool) -> Tensor:
    """Start and end logits, (b, 2, n), measured against "not in this window"."""
    logits = precise(torch.stack([output.start, output.end], 1))
    return masked(logits - abstains * output.no_answer.view(-1, 1, 1), mask.unsqueeze(1))


def span_loss(logits: Tensor, answers: Tensor) -> Tensor:
    """-log p(start) - log p(end), (b,)."""
    return functional.cross_entropy(functional.pad(logits, (1, 0)).mT, answers + 1, reduction="none").sum(1)


class Objective(NamedTuple):
    abstains: bool

    def __call__(self, output: Output, mask: Tensor, targets: Targets) -> Tensor:
        """Each row's loss."""
        return span_loss(relative_logits(output, mask, self.abstains), targets.answers)
