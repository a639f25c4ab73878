"""The processes that train one model together: one, or several under torchrun."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import distributed, nn


@dataclass(frozen=True)
class World:
    """This process's place among them, in torch.distributed's words."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def wrap(self, model: nn.Module) -> nn.Module:
        return nn.parallel.DistributedDataParallel(model) if self.size > 1 else model

    def broadcast[Value](self, value: Value) -> Value:
        """The main process's value, in every process."""
        box: list[Any] = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]


@contextmanager
def joined(device: torch.device) -> Iterator[World]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield World(device)
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    # The others wait while the main process scores the dev set.
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=timedelta(hours=2))
    world = World(device, distributed.get_rank(), distributed.get_world_size())
    if not world.is_main:  # Its notices would repeat the main process's.
        logging.getLogger("kar_reader").setLevel(logging.ERROR)
    yield world
    # Not after an error, when it would wait for the others. This process then ends, and torchrun stops them.
    distributed.destroy_process_group()
