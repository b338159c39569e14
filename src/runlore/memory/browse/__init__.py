"""Listing and reading what is stored."""
