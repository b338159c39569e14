"""What a fact is made of, given its sources. Pure."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from runlore.language.facts.person import speaks_of_self
from runlore.model.ids import digest, new_id
from runlore.model.lineage import Edge
from runlore.model.memory import Kind, Layer, Memory
from runlore.model.shelves import CONVENTION_TYPES
from runlore.wire.settings import WorkspaceSettings


def draft_fact(source: Memory, text: str, now: datetime) -> Memory:
    """A fact as one source states it. It inherits the source's status, quarantine included."""
    fact = replace(
        source,
        id=new_id("mem"),
        kind=Kind.FACT,
        layer=Layer.WORKSPACE,
        content=text,
        type=source.type if source.kind is Kind.ENTRY else "fact",
        role=None if source.by_machine else source.role,
        confidence=confidence(1),
        episode_id=None,
        promoted=False,
        created_at=now,
    )
    # "I am on call" is not the same text in another's mouth.
    speaker = fact.speaker if speaks_of_self(text) else None
    return replace(fact, digest=digest("fact", fact.scope, speaker, text.strip()))


def confidence(sources: int, against_convention: bool = False) -> float:
    """Each further source takes away part of the doubt that is left."""
    agreed = 1 - 0.25 * 0.6 ** (sources - 1)
    return round(agreed / 2 if against_convention else agreed, 4)


def restated(fact: Memory, again: Memory, settings: WorkspaceSettings) -> Memory:
    """`fact`, once another source has said the same."""

    def standing(type: str) -> tuple[bool, bool]:
        return settings.promotable(type), type in CONVENTION_TYPES

    imported = fact.imported
    if again.episode_id:
        imported = again.imported and (fact.imported or not fact.episode_id)
    return replace(
        fact,
        type=max(fact.type, again.type, key=standing),
        restated_at=max(fact.last_stated, again.last_stated),
        episode_id=fact.episode_id or again.episode_id,
        imported=imported,
    )


def rebuilt(
    fact: Memory, sources: Sequence[tuple[Edge, Memory]], settings: WorkspaceSettings
) -> Memory:
    """`fact` as these sources alone would have made it, in the same place in history."""
    drafts = [
        replace(
            draft_fact(source, edge.wording or source.content, fact.created_at),
            episode_id=edge.episode_id,
        )
        for edge, source in sources
    ]
    result = drafts[0]
    for draft in drafts[1:]:
        result = restated(result, draft, settings)
    return replace(
        result,
        id=fact.id,
        status=fact.status,
        reason=fact.reason,
        arrival=fact.arrival,
        valid_from=max(fact.valid_from, min(draft.valid_from for draft in drafts)),
        valid_to=fact.valid_to,
        superseded_by=fact.superseded_by,
        imported=fact.imported or result.imported,
    )
