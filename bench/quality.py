"""Evidence recall@10 through the public API, with default settings.

python -m bench.quality ../shared [--check]
"""
