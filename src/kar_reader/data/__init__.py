"""From annotated pairs to tensors."""
