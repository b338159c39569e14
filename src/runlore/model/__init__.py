"""Frozen data, ids, scopes and the error tree. No I/O."""
