"""Step 3, before the transaction: which facts the events state."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from runlore.language.facts import extract_facts
from runlore.memory.facts.drafts import draft_fact
from runlore.memory.service import Service
from runlore.memory.write.screen import screened
from runlore.model.episode import Episode
from runlore.model.memory import Kind, Memory, Status
from runlore.providers.llm import LLMFailure, Source
from runlore.wire.settings import WorkspaceSettings


@dataclass
class Extraction:
    # Each fact with its source.
    facts: list[tuple[Memory, Memory]] = field(default_factory=list)
    extractor: str = "rules"
    limits_hit: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def extract(
    service: Service,
    episode: Episode,
    events: Sequence[Memory],
    settings: WorkspaceSettings,
    image_hosts: Sequence[str],
) -> Extraction:
    limits, result = settings.consolidation, Extraction()
    if len(events) > limits.max_entries:
        result.limits_hit.append("maxEntries")
    sources = [event for event in events[: limits.max_entries] if _states_facts(event, settings)]

    statements = _by_llm(service, episode, sources, result)
    if statements is None:
        statements = [_by_rules(source, episode.instructions) for source in sources]
    if any(len(stated) > limits.max_facts_per_entry for stated in statements):
        result.limits_hit.append("maxFactsPerEntry")

    now = service.now()
    for source, stated in zip(sources, statements, strict=True):
        for text in stated[: limits.max_facts_per_entry]:
            fact = replace(draft_fact(source, text, now), episode_id=episode.id)
            if result.extractor == "llm":
                fact = screened(fact, image_hosts)
            result.facts.append((fact, source))
    return result


def _states_facts(event: Memory, settings: WorkspaceSettings) -> bool:
    # A turn that another session already consolidated has given its facts.
    if event.status is not Status.ACTIVE or event.episode_id:
        return False
    if event.kind is Kind.ENTRY:
        return settings.promotable(event.type)
    return event.kind is Kind.OBSERVATION or not event.by_machine


def _speaker(source: Memory) -> str:
    return source.owner if source.by_machine else source.speaker


def _by_rules(source: Memory, instructions: str | None) -> list[str]:
    return extract_facts(
        source.content,
        speaker=_speaker(source),
        at=source.valid_from,
        chat=source.kind is Kind.TURN,
        instructions=instructions,
        entry_type=source.type,
    )


def _by_llm(
    service: Service, episode: Episode, sources: Sequence[Memory], result: Extraction
) -> list[list[str]] | None:
    if service.llm is None or not sources:
        return None
    texts = [Source(s.content, _speaker(s), s.valid_from, s.type) for s in sources]
    try:
        statements = service.llm.extract(
            texts, goal=episode.goal, instructions=episode.instructions
        )
    except LLMFailure as failure:
        result.warnings.append(f"The rules extracted the facts, because the LLM failed: {failure}")
        return None
    result.extractor = "llm"
    return statements
