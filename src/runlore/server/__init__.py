"""Thin shells over the operations: HTTP, MCP and the console."""
