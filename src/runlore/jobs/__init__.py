"""The worker, and what it does in the background."""
