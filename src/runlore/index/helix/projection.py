"""What the graph must do to catch up with the store.

A change names only an id. What is written is that record's present state, so a forget can never be
undone by an earlier write that arrives after it.
"""

from collections.abc import Mapping, Sequence
from itertools import islice

from runlore.index.helix.graph import Change, Held, Passage, Relation
from runlore.language.entities import find_entities
from runlore.language.passages import split_passages
from runlore.model.episode import Episode
from runlore.model.ids import digest
from runlore.model.memory import Kind, Memory, Status
from runlore.model.vectors import Embedding
from runlore.store import episodes, lineage, links, memories, vectors
from runlore.store.helix_marks import CARRIED_KINDS
from runlore.store.session import Reader

# Keeps a transaction short, and its request far below a gateway's limit of 2 MiB.
PASSAGES_AT_ONCE = 32


def project(
    db: Reader, ids: Sequence[str], held: Mapping[str, Held], model: str
) -> tuple[Change, int]:
    """One transaction, and how many of the ids it finishes. A long text takes several."""
    stored = {id: m for id, m in memories.get_many(db, ids).items() if _belongs(m)}
    embeddings = vectors.read(db, stored, model)
    closed = {id: e for id, e in episodes.get_many(db, ids).items() if e.closed_at}
    change, finished, seen = Change(), 0, set()
    for id in ids:
        if id in seen:
            pass
        elif id in stored:
            if not _put_memory(change, stored[id], embeddings.get(id), held.get(id)):
                break
        elif id in closed:
            _put_episode(db, change, closed[id])
        elif id in held:
            change.gone_memories.append(id)
            change.unmentioned.update(held[id].entities)
        elif id.startswith("ep_"):
            change.gone_episodes.append(id)
        seen.add(id)
        finished += 1
    _add_edges(db, change, [memory for memory, _ in change.memories])
    return change, finished


def _belongs(memory: Memory) -> bool:
    """A superseded fact stays, for a recall of what held earlier."""
    return memory.kind in CARRIED_KINDS and memory.status in (Status.ACTIVE, Status.SUPERSEDED)


def _put_memory(
    change: Change, memory: Memory, embedding: Embedding | None, held: Held | None
) -> bool:
    """Returns whether all of its passages fitted."""
    text = memory.content
    embedded = len(embedding.spans) if embedding else 0
    version = digest(text, embedding.model if embedding else None, str(embedded))
    there = held.passages if held and held.version == version else 0
    spans = list(embedding.spans) if embedding else []
    room = PASSAGES_AT_ONCE - len(change.passages)
    # What has no vector yet is still found by its words.
    unembedded = split_passages(text, spans[-1][1] if spans else 0)
    spans += islice(unembedded, max(0, there + room + 1 - embedded))
    numbers = range(there, min(len(spans), there + room))
    for number in numbers:
        start, end = spans[number]
        vector = embedding.vectors[number] if embedding and number < embedded else None
        change.passages.append(Passage(memory.id, start, text[start:end], vector))
    if held:
        change.unmentioned.update(held.entities)
        if held.version != version:
            change.reworded.append(memory.id)
    change.memories.append((memory, Held(version, there + len(numbers))))
    return there + len(numbers) == len(spans)


def _put_episode(db: Reader, change: Change, episode: Episode) -> None:
    change.episodes[episode.id] = episode
    if episode.previous_id:
        change.edges.add((Relation.FOLLOWS, episode.id, episode.previous_id))
    # Closing changed its other events, so they bring their own edges.
    for event in episodes.events_of(db, [episode.id])[episode.id]:
        if event.episode_id != episode.id and _belongs(event):
            change.edges.add((Relation.BELONGS_TO, event.id, episode.id))


def _add_edges(db: Reader, change: Change, carried: Sequence[Memory]) -> None:
    """Both ends bring an edge, so it arrives with whichever of them comes second."""
    ids = [memory.id for memory in carried]
    facts = [memory.id for memory in carried if memory.kind is Kind.FACT]
    sources = lineage.into(db, ids)
    change.edges.update(
        (Relation.DERIVED_FROM, edge.derived_id, edge.source_id)
        for edge in (*sources, *lineage.out_of(db, ids))
    )
    for link in (link for each in links.of(db, facts).values() for link in each):
        relation = Relation.CONFLICTS_WITH if link.conflict else Relation.RELATED_TO
        ends = link.memory_id, link.other_id
        change.edges.add((relation, min(ends), max(ends)))
    change.edges.update(
        (Relation.MENTIONS, memory.id, name.casefold())
        for memory in carried
        for name in find_entities(memory.content)
    )

    memberships = [
        *episodes.holding(db, ids),
        *((edge.derived_id, edge.episode_id) for edge in sources if edge.episode_id),
        *((m.id, m.episode_id) for m in carried if m.kind is Kind.HEADING and m.episode_id),
    ]
    holders = episodes.get_many(db, (episode_id for _, episode_id in memberships))
    for id, episode_id in memberships:
        if (episode := holders.get(episode_id)) and episode.closed_at:
            change.episodes[episode_id] = episode
            change.edges.add((Relation.BELONGS_TO, id, episode_id))
