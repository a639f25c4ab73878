"""From questions to batches. NumPy only."""
