"""One peer, in its own environment. It reads requests as lines of JSON, and answers likewise."""

import json
import sys
import time

from bench.cached_embedder import CachedEmbedder
from runlore.providers.embedder import Embedder


class Vectors:
    """Runlore's own model. What is stored comes from the cache, and every query is embedded."""

    def __init__(self):
        self._cached, self._model = CachedEmbedder(), Embedder()
        self._model.wait()
        self.storing = False

    def embed(self, text, *_):
        return (self._cached if self.storing else self._model).embed_query(text).tolist()


class LangGraph:
    def __init__(self, vectors):
        from langgraph.store.memory import InMemoryStore

        index = {"embed": lambda texts: list(map(vectors.embed, texts)), "fields": ["text"]}
        self._store = InMemoryStore(index={"dims": len(vectors.embed("size")), **index})

    def add(self, scope, id, text):
        self._store.put((scope,), id, {"text": text})

    def search(self, scope, query, top):
        return [item.key for item in self._store.search((scope,), query=query, limit=top)]


class Mem0:
    """As `pip install mem0ai` gives it: vectors in a local Qdrant, which is its fastest search."""

    def __init__(self, vectors):
        from mem0 import Memory
        from qdrant_client import QdrantClient

        qdrant = {
            "client": QdrantClient(":memory:"),
            "embedding_model_dims": len(vectors.embed("size")),
        }
        # It wants keys for two clients that are never called.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": qdrant},
                "llm": unused,
                "embedder": unused,
                "history_db_path": ":memory:",
            }
        )
        self._memory.embedding_model = vectors

    def add(self, scope, id, text):
        self._memory.add(text, user_id=scope, metadata={"turn": id}, infer=False)

    def search(self, scope, query, top):
        found = self._memory.search(query, top_k=top, filters={"user_id": scope}, threshold=0)
        return [hit["metadata"]["turn"] for hit in found["results"]]


def main():
    vectors = Vectors()
    kind = {"langgraph": LangGraph, "mem0": Mem0}[sys.argv[1]]
    for request in map(json.loads, sys.stdin):
        vectors.storing = "texts" in request
        if vectors.storing:
            # A store of its own for each scope, so that no other's size counts against it.
            peer = kind(vectors)
        for id, text in request.get("texts", {}).items():
            peer.add(request["scope"], id, text)
        answers = []
        for query in request.get("queries", ()):
            clock = getattr(time, request["clock"])
            started = clock()
            found = peer.search(request["scope"], query, request["top"])
            answers.append(clock() - started)
            assert len(found) == request["top"], found
        print(json.dumps(answers), flush=True)


if __name__ == "__main__":
    main()
