"""Running an exported model with ONNX Runtime, on a CPU."""

import json
import logging
import zlib
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import onnxruntime

from kar_reader.backends.base import MOST_WORKERS
from kar_reader.card import FORMAT, MODEL_FILE, Card, stored_checksum
from kar_reader.data.batch import Batch, exact_size
from wnenrich import InputError
from wnenrich.toolkit import Array, available_cores, check_format, ordered_map

GRAPH_FILE = "model.onnx"
MANIFEST_FILE = "export.json"
OUTPUTS = ["start", "end", "no_answer"]
_TOKENS, _SUBWORDS = 3072, 768


class Manifest(msgspec.Struct, kw_only=True):
    """What an export is, and what it was made from."""

    format: int = FORMAT
    precision: str
    graph_crc: int
    checkpoint: str  # The checksum of the weights that were exported.
    scores: dict[str, float] = {}  # Dev F1 through torch and through each graph that was tried.
    card: Card


def read_export(folder: Path, weights: str | None = None) -> tuple[Manifest, bytes] | None:
    """None if the folder has no export of its present weights. `weights` stands for them, if they are elsewhere."""
    path = folder / MANIFEST_FILE
    if not path.is_file():
        return None
    try:
        values = json.loads(path.read_bytes())
        check_format(path, values["format"], FORMAT)
        manifest, graph = msgspec.convert(values, Manifest), (folder / GRAPH_FILE).read_bytes()
        if zlib.crc32(graph) != manifest.graph_crc:
            raise ValueError(f"the checksum of {GRAPH_FILE} is wrong")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The export in {folder} is damaged ({error}). Run `kar_reader export` again.") from None
    if weights is None and (folder / MODEL_FILE).is_file():
        weights = stored_checksum(folder / MODEL_FILE)
    if weights is not None and weights != manifest.checkpoint:
        logging.getLogger("kar_reader").warning(f"{folder} has changed since its export, so torch answers.")
        return None
    return manifest, graph


class OnnxBackend:
    def __init__(self, graph: bytes, card: Card, batch_size: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        # One thread a batch is the fastest way. With several, ScatterND would also race on repeated indices.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It plans memory for each shape, and ours seldom recur.
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self.batch_tokens, self.batch_size = _SUBWORDS if card.encoder else _TOKENS, batch_size

    def padded_size(self, size: int) -> int:
        return exact_size(size)

    def run(self, batch: Batch) -> tuple[Array, Array, Array]:
        arrays = batch.named()
        return self._session.run(OUTPUTS, {name: arrays[name] for name in self._inputs})

    def for_each(self, work: Callable[[Array], None], batches: Sequence[Array]) -> None:
        jobs = max(1, min(len(batches), available_cores(), MOST_WORKERS))
        deque(ordered_map(work, batches, jobs), maxlen=0)
