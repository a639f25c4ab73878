"""Input files of every layout become the same records."""
