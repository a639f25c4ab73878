"""From a torch model to an ONNX graph, in float32 and in int8."""

import io
import logging
import tempfile
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from kar_reader.backends.exported import OUTPUTS
from kar_reader.data.batch import Batch
from wnenrich import require

_OPSET = 18
_FIXED_AXES = {"links": 0, "dependents": 0, "synonyms": 0, "vectors": 1, "features": 2, "edges": 2}
_FEWEST_TO_QUANTISE = 4096  # Smaller matrices gain nothing, and those that score spans are among them.


class _WithFlatInputs(nn.Module):
    def __init__(self, model: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return self.model(Batch.from_named(dict(zip(self.names, inputs, strict=True))))[: len(OUTPUTS)]


def _index_add(graph: Any, target: Any, axis: Any, index: Any, source: Any, alpha: Any = None) -> Any:
    """Along the first axis. The exporter's own version loses repeated indices."""
    column = graph.op("Unsqueeze", index, graph.op("Constant", value_t=torch.tensor([1])))
    return graph.op("ScatterND", target, column, source, reduction_s="add")


def trace(model: nn.Module, batch: Batch) -> bytes:
    """The graph takes a batch's arrays by their names, in any sizes."""
    require("onnx", "reader")
    inputs = {name: torch.from_numpy(values).clone() for name, values in batch.named().items()}
    axes = {
        name: {axis: f"{name}:{axis}" for axis in range(values.dim()) if axis != _FIXED_AXES.get(name.split(".")[-1])}
        for name, values in inputs.items()
    }
    graph = io.BytesIO()
    torch.onnx.register_custom_op_symbolic("aten::index_add", _index_add, _OPSET)
    try:
        # The tracing exporter keeps a recurrent layer as one node, for any length.
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                _WithFlatInputs(model, list(inputs)).eval(),
                tuple(inputs.values()),
                graph,  # type: ignore[arg-type]
                input_names=list(inputs),
                output_names=OUTPUTS,
                dynamic_axes=axes | {name: {0: "rows"} for name in OUTPUTS},
                opset_version=_OPSET,
                dynamo=False,
            )
    finally:
        torch.onnx.unregister_custom_op_symbolic("aten::index_add", _OPSET)
    return graph.getvalue()


def quantised(graph: bytes) -> bytes:
    """With the weights of linear layers and LSTMs in 8 bits, and their inputs quantised as they come."""
    onnx = require("onnx", "reader")
    from onnxruntime.quantization import QuantType, quantize_dynamic

    model = onnx.load_from_string(graph)
    weights = {weight.name: weight for weight in model.graph.initializer}
    aliases = {node.output[0]: node.input[0] for node in model.graph.node if node.op_type == "Identity"}
    chosen = []
    for node in model.graph.node:
        places = {"MatMul": [1], "LSTM": [1, 2]}.get(node.op_type, [])
        own = [weights.get(aliases.get(node.input[place], node.input[place])) for place in places]
        if not own or None in own or min(len(weight.raw_data) for weight in own) < 4 * _FEWEST_TO_QUANTISE:  # type: ignore[union-attr]
            continue
        chosen.append(node.name)
        for place, weight in zip(places, own, strict=True):  # The quantiser cannot share a weight between nodes.
            copy = model.graph.initializer.add()
            copy.CopyFrom(weight)
            copy.name = node.input[place] = f"{node.name}/weight{place}"
    _drop_unused(model.graph)
    if not chosen:
        return graph
    with tempfile.TemporaryDirectory() as folder:
        # It recommends steps that do not apply here, and would give the root logger a handler to print them.
        logging.root.addHandler(silence := logging.NullHandler())
        try:
            target = Path(folder, "int8.onnx")
            quantize_dynamic(
                model,
                target,
                ["MatMul", "LSTM"],
                per_channel=True,
                reduce_range=True,
                weight_type=QuantType.QInt8,
                nodes_to_quantize=chosen,
            )
        finally:
            logging.root.removeHandler(silence)
        return target.read_bytes()


def _drop_unused(graph: Any) -> None:
    used = {output.name for output in graph.output}
    for place in reversed(range(len(graph.node))):
        node = graph.node[place]
        if node.op_type == "Identity" and node.output[0] not in used:
            del graph.node[place]
        else:
            used.update(node.input)
    for place in reversed(range(len(graph.initializer))):
        if graph.initializer[place].name not in used:
            del graph.initializer[place]
