"""Builds the adapters and graphs that the package ships. The only user of PyTorch."""
