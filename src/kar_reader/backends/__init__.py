"""From a batch to logits: through torch, or through ONNX Runtime."""
