"""Bidirectional recurrent layers that padding cannot reach."""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from kar_reader.models.layers.basic import Dropout, lowered, precise


def _reordered(values: Tensor, order: Tensor) -> Tensor:
    return values.flatten(0, 1).index_select(0, order).view(values.shape)


class _Reverse(torch.autograd.Function):
    """Reorders tokens by a permutation that is its own inverse, so the gradient needs no scatter."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, order: Tensor) -> Tensor:
        ctx.order = order
        return _reordered(values, order)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _reordered(gradient, ctx.order), None


class BiRNN(nn.Module):
    """Two one-way layers; the second reads each row's real tokens in reverse, and its padding last.

    That gives the result of packed sequences, which are several times slower on a CPU.
    """

    def __init__(self, inputs: int, hidden: int, dropout: float, cell: type[nn.LSTM | nn.GRU] = nn.LSTM) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.ahead, self.back = cell(inputs, hidden), cell(inputs, hidden)
        if cell is nn.LSTM:
            for layer in (self.ahead, self.back):  # A forget bias of 1.
                nn.init.constant_(layer.get_parameter("bias_ih_l0")[hidden : 2 * hidden], 1.0)
                nn.init.zeros_(layer.get_parameter("bias_hh_l0")[hidden : 2 * hidden])

    def forward(self, values: Tensor, mask: Tensor, initial: Tensor | None = None) -> Tensor:
        """(rows, length, inputs) to (rows, length, 2 * hidden). A GRU may start from `initial`, (rows, 2 * hidden)."""
        rows, length = mask.shape
        steps = torch.arange(length, device=mask.device).unsqueeze(1)
        mirrored = torch.where(mask.transpose(0, 1), mask.sum(1) - 1 - steps, steps)
        order = (mirrored * rows + torch.arange(rows, device=mask.device)).flatten()
        reverse = _Reverse.apply if values.requires_grad else _reordered
        # Given bfloat16, cuDNN either declines, so that torch takes one step at a time, or works in float16 unscaled.
        on_cpu = values.device.type == "cpu"
        cast = lowered if on_cpu else precise
        values = self.dropout(cast(values)).transpose(0, 1).contiguous()
        states = (None, None) if initial is None else [cast(half).contiguous() for half in initial[None].chunk(2, -1)]
        with nullcontext() if on_cpu else torch.autocast(values.device.type, enabled=False):
            ahead = self.ahead(values, states[0])[0]
            back = reverse(self.back(reverse(values, order), states[1])[0], order)
        return lowered(torch.cat([ahead.transpose(0, 1), back.transpose(0, 1)], -1))


def final_states(encoded: Tensor, mask: Tensor) -> Tensor:
    """Each direction's last state, (rows, 2 * hidden): at the last real token, and at the first."""
    ahead, back = encoded.chunk(2, -1)
    return torch.cat([ahead[torch.arange(mask.shape[0], device=mask.device), mask.sum(1) - 1], back[:, 0]], -1)
