"""Moving a scope's memory out, and moving memory in."""
