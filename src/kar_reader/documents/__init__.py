"""From files and folders to the few passages that a reader should read for a question."""
