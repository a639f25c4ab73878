"""What training minimises."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from kar_reader.data.batch import Output, Values
from kar_reader.models.layers.basic import masked, precise

_LOWEST_LOGIT = -1e6  # For padding. The lowest float would overflow at a temperature under 1.


class Targets(NamedTuple):
    answers: Values  # (b, 2): the first and the last token, or -1 where the window does not hold the answer.
    teacher: Values = None  # (b, 2, n): a teacher's log probabilities of start and end.
    taught: Values = None  # (b,): whether the row has those.


def relative_logits(output: Output, mask: Tensor, abstains: bool) -> Tensor:
    """Start and end logits, (b, 2, n), measured against "not in this window"."""
    logits = precise(torch.stack([output.start, output.end], 1))
    return masked(logits - abstains * output.no_answer.view(-1, 1, 1), mask.unsqueeze(1))


def span_loss(logits: Tensor, answers: Tensor) -> Tensor:
    """-log p(start) - log p(end), (b,)."""
    return functional.cross_entropy(functional.pad(logits, (1, 0)).mT, answers + 1, reduction="none").sum(1)


def distillation_loss(logits: Tensor, teacher: Tensor, temperature: float) -> Tensor:
    """The KL divergence from the teacher, both softened, times the square of the temperature (Hinton and others)."""
    ours, theirs = ((values.clamp(min=_LOWEST_LOGIT) / temperature).log_softmax(2) for values in (logits, teacher))
    return (theirs.exp() * (theirs - ours)).sum((1, 2)) * temperature**2


class Objective(NamedTuple):
    abstains: bool
    teacher_weight: float = 0.0
    temperature: float = 1.0

    def __call__(self, output: Output, mask: Tensor, targets: Targets) -> Tensor:
        """Each row's loss. A teacher takes a share of the part that says where the answer is, and not whether."""
        logits = relative_logits(output, mask, self.abstains)
        losses = span_loss(logits, targets.answers)
        if targets.teacher is None:
            return losses
        where = functional.cross_entropy(logits.mT, targets.answers.clamp(min=0), reduction="none").sum(1)
        taught = distillation_loss(logits, masked(targets.teacher, mask.unsqueeze(1)), self.temperature)
        return losses + self.teacher_weight * targets.taught * (taught - where)
