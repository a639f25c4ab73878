"""Running a model with torch, on any device."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor, nn

from kar_reader.backends.base import MOST_WORKERS
from kar_reader.backends.hardware import autocast, memory_advice
from kar_reader.card import Card, Weights
from kar_reader.data.batch import Batch, Output, bucket_size
from kar_reader.data.lexicon import Lexicon
from kar_reader.models import build_model, stored_config
from wnenrich import InputError
from wnenrich.toolkit import Array

_GPU_TOKENS, _CPU_TOKENS = 32768, 4096
_CPU_SUBWORDS = 2048  # With more, an encoder's attention scores outgrow the cache.
_WAY_OUT = "Answer with a smaller --batch-size, or with --device cpu."


def to_tensors(batch: Batch, device: torch.device) -> Batch:
    return batch.converted(lambda values: torch.from_numpy(values).to(device))


def as_tensors(weights: Weights) -> dict[str, Tensor]:
    return {name: torch.from_numpy(values) for name, values in weights.items()}


def as_weights(tensors: dict[str, Tensor]) -> Weights:
    return {name: np.array(tensor.detach().cpu().numpy(), order="C") for name, tensor in tensors.items()}


def load_model(weights: Weights, card: Card, lexicon: Lexicon, device: torch.device) -> nn.Module:
    with torch.device("meta"):
        model = build_model(stored_config(card.config), lexicon)
    try:
        model.load_state_dict(as_tensors(weights), assign=True)
    except RuntimeError as error:
        raise InputError(f"This checkpoint's weights do not fit its model: {str(error)[:300]}") from None
    with memory_advice(_WAY_OUT):
        return model.to(device, torch.float32).eval()  # `to` also packs recurrent weights as cuDNN wants them.


class TorchBackend:
    def __init__(self, model: nn.Module, lexicon: Lexicon, precision: str, batch_size: int | None = None) -> None:
        self.model, self.precision, self.batch_size = model, precision, batch_size
        self.device = next(model.parameters()).device
        on_cpu = _CPU_SUBWORDS if lexicon.encoder else _CPU_TOKENS
        self.batch_tokens = on_cpu if self.device.type == "cpu" else _GPU_TOKENS

    def padded_size(self, size: int) -> int:
        return bucket_size(size)

    def output(self, batch: Batch) -> Output:
        with memory_advice(_WAY_OUT), torch.inference_mode(), autocast(self.device, self.precision):
            return self.model(to_tensors(batch, self.device))

    def run(self, batch: Batch) -> tuple[Array, Array, Array]:
        start, end, no_answer = (logits.float().cpu().numpy() for logits in self.output(batch)[:3])
        return start, end, no_answer

    def for_each(self, work: Callable[[Array], None], batches: Sequence[Array]) -> None:
        """Shares torch's CPU threads out between batches. A reader's products are too small to split well."""
        threads = torch.get_num_threads()
        workers = min(threads, len(batches), MOST_WORKERS) if self.device.type == "cpu" else 1
        if workers <= 1:
            for batch in batches:
                work(batch)
            return
        pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(threads // workers,))
        try:
            list(pool.map(work, batches))
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)
