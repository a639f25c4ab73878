"""Bidirectional recurrent layers that padding cannot reach."""

from typing import Any

import torch
from torch import Tensor, nn

from kar_reader.layers.basic import Dropout, lowered


class _Reverse(torch.autograd.Function):
    """Reorders tokens by a permutation that is its own inverse, so the gradient needs no scatter."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, order: Tensor) -> Tensor:
        ctx.order = order
        return values.flatten(0, 1).index_select(0, order).view(values.shape)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient.flatten(0, 1).index_select(0, ctx.order).view(gradient.shape), None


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
        mirrored = torch.where(mask.T, mask.sum(1) - 1 - steps, steps)
        order = (mirrored * rows + torch.arange(rows, device=mask.device)).flatten()
        values = self.dropout(lowered(values)).transpose(0, 1).contiguous()
        states = (None, None) if initial is None else [half.contiguous() for half in initial[None].chunk(2, -1)]
        ahead = self.ahead(values, states[0])[0]
        back = _Reverse.apply(self.back(_Reverse.apply(values, order), states[1])[0], order)
        return lowered(torch.cat([ahead.transpose(0, 1), back.transpose(0, 1)], -1))


def final_states(encoded: Tensor, mask: Tensor) -> Tensor:
    """Each direction's last state, (rows, 2 * hidden): at the last real token, and at the first."""
    ahead, back = encoded.chunk(2, -1)
    return torch.cat([ahead[torch.arange(len(mask), device=mask.device), mask.sum(1) - 1], back[:, 0]], -1)
