"""From logits to whole spans and their scores. NumPy only."""
