"""The WordNet index: look-ups and closures."""
