"""Files to records, in two steps: `containers` gives rows, and `mapping` turns any container's rows into records."""
