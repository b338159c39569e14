"""What text means: which words are facts, and how two facts relate.

`extraction` and `judgement` hold the protocols. Each has a local, an LLM and an exact kind.
"""
