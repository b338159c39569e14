"""The demo's story: the agents of an online bookshop, acted out through the real operations."""
