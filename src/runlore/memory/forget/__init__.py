"""Forgetting, through lineage."""
