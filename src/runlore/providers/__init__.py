"""The embedder and the LLM."""
