"""One update of the weights: the optimiser, its schedule, clipping and the moving average."""

import copy
import math

import torch
from torch import nn

from kar_reader.checkpoint import Tensors
from kar_reader.config import Config

_WARM_UP = 0.05


def rate_factor(schedule: str, step: int, total: int) -> float:
    if schedule == "cycle":
        return min((step + 1) / (_WARM_UP * total), (1 - step / total) / (1 - _WARM_UP), 1.0)
    return 0.999**step if schedule == "decay" else 1.0


class Optimizer:
    """`averaged` is a copy of the model that holds the moving average of its weights."""

    def __init__(self, model: nn.Module, config: Config, total_steps: int) -> None:
        self.model, self.config, self.total_steps = model, config, total_steps
        self.averaged = copy.deepcopy(model).to(next(model.parameters()).device).eval().requires_grad_(False)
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
            torch.optim.AdamW(rest, weight_decay=config.weight_decay, fused=True)
        ]
        if matrices:
            self._parts.append(
                torch.optim.Muon(matrices, weight_decay=config.weight_decay, adjust_lr_fn="match_rms_adamw")
            )

    def step(self, step: int) -> bool:
        """Apply and clear the gradients. Returns False, and changes nothing, if they are not finite."""
        if not math.isfinite(nn.utils.clip_grad_norm_(self._weights, self.config.clip, foreach=True)):
            return False
        for part in self._parts:
            for group in part.param_groups:
                group["lr"] = self.config.learning_rate * rate_factor(self.config.schedule, step, self.total_steps)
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
