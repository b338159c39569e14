"""Candidate search. Every index can be rebuilt from SQL."""
