"""Embedding texts before a transaction, and records that were stored without vectors."""

from collections.abc import Iterable

from runlore.memory.service import Service
from runlore.store import feed, memories
from runlore.store.memories import Embeddings


def embed(service: Service, texts: Iterable[str]) -> Embeddings:
    """With no model there are none, and the worker embeds the records later."""
    distinct = list(dict.fromkeys(texts))
    return dict(zip(distinct, service.embedder.embed(distinct), strict=True))


def embed_stored(service: Service, tenant: str, ids: Iterable[str], *, whole: bool = False) -> int:
    """Returns how many records got vectors."""
    with service.store.read(tenant) as db:
        stored = list(memories.get_many(db, feed.lacking_vectors(db, ids)).values())
    embeddings = service.embedder.embed([memory.content for memory in stored], whole=whole)
    made = [(memory, e) for memory, e in zip(stored, embeddings, strict=True) if e]
    if made:
        with service.store.write(tenant) as tx:
            feed.attach(tx, made)
    return len(made)
