"""Dropout, highway layers and masked softmax."""

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """Drops the same features at every position of a sequence, (rows, length, width).

    Drawing a mask for each position would take a third of a small model's training step on a CPU.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return values
        shape = (values.shape[0], 1, values.shape[2]) if values.dim() == 3 else values.shape
        return values * ((torch.rand(shape, device=values.device) >= self.rate) / (1 - self.rate)).to(values.dtype)


class Highway(nn.Module):
    """y = t * f(W x + b) + (1 - t) * x, where t = sigmoid(W_t x + b_t)."""

    def __init__(self, width: int, activation: type[nn.Module] = nn.ReLU) -> None:
        super().__init__()
        self.transform, self.gate = nn.Linear(width, width), nn.Linear(width, width)
        self.activation = activation()
        nn.init.constant_(self.gate.bias, -1.0)

    def forward(self, values: Tensor) -> Tensor:
        values = lowered(values)
        return torch.lerp(values, self.activation(self.transform(values)), self.gate(values).sigmoid())


def lowered(values: Tensor) -> Tensor:
    """In the precision that matrix products have at present. One float32 term would raise all that follows."""
    device = values.device.type
    return values.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else values


def precise(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))


def masked(scores: Tensor, mask: Tensor) -> Tensor:
    """The lowest finite value in place of padding: infinities make gradients NaN."""
    return scores.masked_fill(~mask, torch.finfo(scores.dtype).min)


def masked_softmax(scores: Tensor, mask: Tensor, dim: int = -1) -> Tensor:
    return masked(scores, mask).softmax(dim)


def weighted_sum(scores: Tensor, mask: Tensor, values: Tensor) -> Tensor:
    """The mean of `values`, (rows, length, width), under the softmax of `scores`, (rows, length)."""
    return (masked_softmax(scores, mask).unsqueeze(1).to(values.dtype) @ values)[:, 0]
