"""The two ways in: entries of a run, and turns of a conversation."""
