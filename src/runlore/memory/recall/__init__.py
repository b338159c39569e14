"""Recall: candidates from an index, then one ranker."""
