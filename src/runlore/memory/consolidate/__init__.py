"""Turning an open episode into facts, procedures and proposals. Start at pipeline.py."""
