"""Step 3, in the transaction: each extracted fact becomes a workspace memory."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from runlore.language.sentences import split_sentences
from runlore.memory.facts.ledger import Ledger
from runlore.memory.write.screen import announce_held
from runlore.model.lineage import Derivation, Edge
from runlore.model.memory import Kind, Memory, Status
from runlore.model.records import Event
from runlore.store import lineage, memories
from runlore.store.session import Writer
from runlore.store.webhooks import announce


def promote(
    tx: Writer, ledger: Ledger, facts: Sequence[tuple[Memory, Memory]], *, as_candidates: bool
) -> list[Memory]:
    """Returns the memory that each fact became."""
    counts = Counter(source.id for _, source in facts)
    edges = lineage.out_of(tx, counts)
    appended = {edge.source_id: edge for edge in edges if edge.derivation is Derivation.APPENDED}
    direct = memories.get_many(tx, (edge.derived_id for edge in appended.values()))
    for edge in edges:
        ledger.note_sibling(edge)

    became = []
    for fact, source in facts:
        own = appended.get(source.id)
        if own and _restates(fact, source, is_only_fact=counts[source.id] == 1):
            became.append(ledger.confirm(direct[own.derived_id], own, fact))
            continue
        if as_candidates and fact.status is Status.ACTIVE:
            fact = replace(fact, status=Status.CANDIDATE)
        edge = Edge(fact.id, source.id, Derivation.EXTRACTED, fact.content, fact.episode_id)
        # A document that says two things weighs options. A person who does has changed their mind.
        unjudged = () if source.kind is Kind.TURN else ledger.facts_of(source.id)
        became.append(ledger.enter(fact, edge, unjudged=unjudged))

    stand_in(tx, (s.id for (_, s), m in zip(facts, became, strict=True) if m.searchable))
    drafted = {fact.id for fact, _ in facts}
    new = {memory.id: memory for memory in became if memory.id in drafted}.values()
    announce_held(tx, new)
    announce_candidates(tx, (memory for memory in new if memory.status is Status.CANDIDATE))
    return became


def stand_in(tx: Writer, source_ids: Iterable[str]) -> None:
    """From now on facts speak for these observations, so that recall shows no copy."""
    sources = memories.get_many(tx, source_ids).values()
    memories.rewrite(tx, [replace(s, promoted=True) for s in sources if s.kind is Kind.OBSERVATION])


def announce_candidates(tx: Writer, candidates: Iterable[Memory]) -> None:
    each = (
        {"memoryId": m.id, "level": "tenant" if m.kind is Kind.CONVENTION else "workspace"}
        for m in candidates
    )
    announce(tx, Event.CANDIDATE, *each)


def _restates(fact: Memory, entry: Memory, *, is_only_fact: bool) -> bool:
    """Whether the fact adds nothing to the entry. A date that was spelled out is an addition."""
    if fact.status is not Status.ACTIVE:
        return False
    if fact.content == entry.content.strip():
        return True
    numbers, known = (set(re.findall(r"\d+", text)) for text in (fact.content, entry.content))
    known.update(re.findall(r"\d+", entry.speaker))
    return is_only_fact and numbers <= known and len(split_sentences(entry.content)) == 1
