"""Deep recall: what is linked to the best hits joins them."""

from collections.abc import Collection, Sequence

from runlore.index.candidates import Keep
from runlore.memory.recall.query import Query
from runlore.memory.recall.rank import Hit
from runlore.memory.service import Service
from runlore.model.memory import Kind
from runlore.store import lineage, links, memories, vectors

_SEEDS = 5
# A memory that is one link from a hit inherits this share of its relevance.
_INHERITED = 0.8
_RECALLED = (Kind.TURN, Kind.OBSERVATION, Kind.FACT)


def deepen(
    service: Service,
    tenant: str,
    scopes: Collection[str],
    query: Query,
    hits: Sequence[Hit],
    keep: Keep,
) -> tuple[list[Hit], str | None]:
    """The hits with what they lead to, best first, and why HelixDB did not answer."""
    found = {hit.memory.id: hit for hit in hits}
    seeds = {h.memory.id: h.relevance for h in sorted(hits, key=lambda h: -h.relevance)[:_SEEDS]}
    with service.store.read(tenant) as db:
        steps = [(k.memory_id, k.other_id) for each in links.of(db, seeds).values() for k in each]
        steps += [(edge.derived_id, edge.source_id) for edge in lineage.into(db, seeds)]
        steps += [(edge.source_id, edge.derived_id) for edge in lineage.out_of(db, seeds)]
        reached = memories.get_many(db, (id for _, id in steps))
        embeddings = vectors.read(db, reached, service.embedder.name)
    for seed, id in steps:
        memory, relevance = reached.get(id), seeds[seed] * _INHERITED
        if not (memory and memory.kind in _RECALLED and memory.scope in scopes):
            continue
        if (
            memory.searchable
            and keep(memory)
            and (id not in found or found[id].relevance < relevance)
        ):
            cosine = 0.0
            if id in embeddings and query.vector is not None:
                cosine = float((embeddings[id].vectors @ query.vector).max())
            found[id] = Hit(memory, memory.content, cosine, relevance, {"linked": relevance})
    return sorted(found.values(), key=lambda hit: -hit.relevance), None
