"""One update of the weights: the optimiser, clipping and the moving average."""

import copy
import math
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from kar_reader.backends.hardware import uses_bfloat16
from kar_reader.settings import TrainingSettings

Tensors = dict[str, Tensor]


class _StayInFloat32(TorchFunctionMode):
    """torch's Muon always multiplies in bfloat16, which takes most of a step on a CPU that must emulate it."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return args[0].clone() if func is Tensor.bfloat16 else func(*args, **kwargs or {})


class Optimizer:
    """`averaged` is a copy of the model that holds the moving average of its weights."""

    def __init__(self, model: nn.Module, config: TrainingSettings) -> None:
        self.model, self.config = model, config
        device = next(model.parameters()).device
        self._emulates_bfloat16 = config.optimizer == "muon" and not uses_bfloat16(device, config.precision)
        self.averaged = copy.deepcopy(model).to(device).eval().requires_grad_(False)
        trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        self._weights, self._averages = list(trained.values()), list(map(self.averaged.get_parameter, trained))
        tables = {id(layer.weight) for layer in model.modules() if isinstance(layer, nn.Embedding)}
        matrices = [
            w
            for w in self._weights
            if config.optimizer == "muon" and w.dim() == 2 and min(w.shape) > 16 and id(w) not in tables
        ]
        rest = [w for w in self._weights if not any(w is matrix for matrix in matrices)]
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(rest, weight_decay=config.weight_decay, fused=device.type in ("cpu", "cuda"))
        ]
        if matrices:
            self._parts.append(
                torch.optim.Muon(matrices, weight_decay=config.weight_decay, adjust_lr_fn="match_rms_adamw")
            )

    def step(self, step: int, rate_factor: float) -> bool:
        """Apply and clear the gradients. Returns False, and changes nothing, if they are not finite."""
        if not math.isfinite(nn.utils.clip_grad_norm_(self._weights, self.config.clip)):
            return False
        for part in self._parts:
            for group in part.param_groups:
                group["lr"] = self.config.learning_rate * rate_factor
            with _StayInFloat32() if self._emulates_bfloat16 else nullcontext():
                part.step()
            part.zero_grad()
        # Warmed up: a plain average at 0.999 would still be nine tenths random after 100 steps.
        decay = min(self.config.average, (1 + step) / (10 + step))
        with torch.no_grad():
            torch._foreach_lerp_(self._averages, self._weights, 1 - decay)  # type: ignore[arg-type]
        return True

    def tensors(self) -> Tensors:
        found = {f"model/{name}": value for name, value in self.model.state_dict().items()}
        found |= {f"averaged/{name}": value for name, value in self.averaged.state_dict().items()}
        for number, part in enumerate(self._parts):
            for weight, state in part.state_dict()["state"].items():
                found |= {f"optimizer{number}/{weight}/{name}": value for name, value in state.items()}
        return found

    def restore(self, tensors: Tensors) -> None:
        def under(prefix: str) -> Tensors:
            return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}

        self.model.load_state_dict(under("model/"))
        self.averaged.load_state_dict(under("averaged/"))
        for number, part in enumerate(self._parts):
            state: dict[int, Tensors] = {}
            for key, value in under(f"optimizer{number}/").items():
                weight, name = key.split("/")
                state.setdefault(int(weight), {})[name] = value.clone()
            part.load_state_dict(part.state_dict() | {"state": state})
