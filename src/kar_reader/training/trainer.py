"""One step of training, of which each process takes a share."""

import time

import numpy as np
import torch
from torch import nn

from kar_reader.backends.hardware import autocast, seed_device
from kar_reader.backends.pytorch import as_tensors, as_weights, to_tensors
from kar_reader.card import Weights
from kar_reader.settings import TrainingSettings
from kar_reader.training.distributed import World
from kar_reader.training.epochs import Epoch
from kar_reader.training.losses import Objective, Targets
from kar_reader.training.optimizer import Optimizer
from wnenrich.toolkit import Array


class Trainer:
    def __init__(self, model: nn.Module, settings: TrainingSettings, world: World, abstains: bool) -> None:
        self.settings, self.world = settings, world
        self.objective = Objective(abstains, settings.teacher_weight, settings.temperature)
        self.optimizer = Optimizer(model.to(world.device), settings)
        self.model = world.wrap(model)
        self.seconds_on_data = 0.0

    def step(self, epoch: Epoch, rows: Array, step: int, rate_factor: float) -> bool:
        """Returns False, and changes nothing, if the loss is not finite."""
        self.backward(epoch, rows, step)
        return self.optimizer.step(step, rate_factor)

    def backward(self, epoch: Epoch, rows: Array, step: int) -> None:
        world, began = self.world, time.perf_counter()
        own = rows[world.rank :: world.size]
        # A process with no row still goes through the motions, or the others would wait for it for ever.
        batch, targets = epoch.batch(own if len(own) else rows[:1])
        batch = to_tensors(batch, world.device)
        targets = Targets(
            *(None if values is None else torch.from_numpy(values).to(world.device) for values in targets)
        )
        self.seconds_on_data += time.perf_counter() - began

        seed = np.random.SeedSequence([self.settings.seed, step, world.rank]).generate_state(1)[0]
        seed_device(world.device, int(seed))
        with autocast(world.device, self.settings.precision):
            output = self.model(batch)
        losses = self.objective(output, batch.passage.mask, targets)
        (losses.sum() * (bool(len(own)) * world.size / len(rows))).backward()

    def weights(self) -> Weights:
        """All that `restore` needs."""
        return as_weights(self.optimizer.tensors())

    def restore(self, weights: Weights) -> None:
        self.optimizer.restore(as_tensors(weights))
