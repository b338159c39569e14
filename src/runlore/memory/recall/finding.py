"""What both kinds of recall do around the ranker."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from runlore.index.candidates import Keep
from runlore.language.facts.person import speaks_of_self
from runlore.language.questions import Asks
from runlore.memory.recall.context import Item
from runlore.memory.recall.query import Query
from runlore.memory.recall.rank import Hit
from runlore.memory.service import Service
from runlore.model.lineage import Derivation, Link, Source
from runlore.model.memory import Kind, Status
from runlore.model.scopes import user_scope

# Ranked beyond a list's limit, to fill the places of copies.
SPARE_HITS = 5
_READ_FROM_START = 200


def standing(as_of: datetime | None, query: Query | None = None) -> Keep:
    """What held at a time, else what holds. A question about the past also gets what held."""
    believed = (Status.ACTIVE, Status.SUPERSEDED)
    if as_of:
        return lambda memory: memory.status in believed and memory.held_at(as_of)
    if query and Asks.EARLIER in query.asks:
        return lambda memory: memory.status in believed
    active = Status.ACTIVE
    return lambda memory: memory.status is active


def without_copies(hits: Sequence[Hit], sources: Mapping[str, Sequence[Source]]) -> list[Hit]:
    """A text and a fact that was drawn from it say the same, so the better one speaks for both."""
    if not any(sources.values()):
        return list(hits)
    kept: list[Hit] = []
    texts_shown: set[str] = set()
    texts_drawn_on: set[str] = set()
    for hit in hits:
        own = sources.get(hit.memory.id, ())
        is_text = {hit.memory.public_id, *(s.id for s in own if s.how is Derivation.APPENDED)}
        draws_on = {source.id for source in own if source.how is Derivation.EXTRACTED}
        if texts_shown.isdisjoint(is_text | draws_on) and texts_drawn_on.isdisjoint(is_text):
            kept.append(hit)
            texts_shown |= is_text
            texts_drawn_on |= draws_on
    return kept


def context_item(hit: Hit, links: Sequence[Link] = ()) -> Item:
    memory = hit.memory
    marks = [memory.role if memory.kind is Kind.TURN and memory.role else memory.type]
    if _hides_its_speaker(hit):
        marks.append(f"by {memory.speaker}")
    if memory.valid_to:
        marks.append(f"until {memory.valid_to.date()}")
    marks += [f"conflicts with {link.other_id}" for link in links if link.conflict][:1]
    # A long text may be cut to fit, so it starts where it matches.
    text = f"… {hit.passage[hit.focus :]}" if hit.focus > _READ_FROM_START else hit.passage
    return Item(memory.public_id, text, memory.valid_from, ", ".join(marks), memory.speaker)


def _hides_its_speaker(hit: Hit) -> bool:
    """Whether it says "I" where several people write, with no name for a role."""
    memory = hit.memory
    is_shared = memory.kind is not Kind.CONVENTION and memory.scope != user_scope(memory.owner)
    is_named = memory.kind is Kind.TURN and memory.speaker == memory.role
    return is_shared and not is_named and speaks_of_self(hit.passage)


def degraded(service: Service, query: Query) -> str | None:
    if query.vector is not None:
        return None
    why = "is unavailable" if service.embedder.problem else "is still loading"
    return f"The embedding model {why}, so this was found by words alone."
