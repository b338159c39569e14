"""The HTTP API: one adapter over the table of routes."""
