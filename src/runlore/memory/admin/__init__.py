"""Administering a tenant."""
