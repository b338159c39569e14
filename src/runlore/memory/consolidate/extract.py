"""Step 3, before the transaction: which facts the events state."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from runlore.language.facts import extract_facts
from runlore.memory.facts.drafts import draft_fact
from runlore.memory.service import Service
from runlore.memory.write.screen import screened_fact
from runlore.model.episode import Episode
from runlore.model.memory import Kind, Memory, Status
from runlore.providers.llm import Found, LLMFailure, Source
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

    # One more than is kept shows whether the limit cut anything.
    enough = limits.max_facts_per_entry + 1
    answers = _ask_llm(service, episode, sources, enough, result)
    statements = [
        answer.facts
        if answer and _is_trusted(answer, source, episode)
        else _by_rules(source, episode.instructions, enough)
        for source, answer in zip_longest(sources, answers)
    ]
    if answers:
        _report(answers, statements, result)
    if any(len(stated) > limits.max_facts_per_entry for stated in statements):
        result.limits_hit.append("maxFactsPerEntry")

    now = service.now()
    for source, stated in zip(sources, statements, strict=True):
        for text in stated[: limits.max_facts_per_entry]:
            fact = replace(draft_fact(source, text, now), episode_id=episode.id)
            result.facts.append((screened_fact(fact, source, image_hosts), source))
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


def _by_rules(source: Memory, instructions: str | None, limit: int) -> list[str]:
    return extract_facts(
        source.content,
        speaker=_speaker(source),
        at=source.local_time,
        chat=source.kind is Kind.TURN,
        instructions=instructions,
        entry_type=source.type,
        limit=limit,
    )


def _ask_llm(
    service: Service, episode: Episode, sources: Sequence[Memory], enough: int, result: Extraction
) -> list[Found]:
    """An answer for each source, or none at all."""
    if service.llm is None:
        return []
    texts = [Source(s.content, _speaker(s), s.local_time, s.type) for s in sources]
    try:
        return service.llm.extract(
            texts, goal=episode.goal, instructions=episode.instructions, enough=enough
        )
    except LLMFailure as failure:
        result.warnings.append(f"The rules extracted the facts, because the LLM failed: {failure}")
        return []


def _is_trusted(answer: Found, source: Memory, episode: Episode) -> bool:
    """An entry was written to be kept, so only instructions explain why it has no facts."""
    if answer.skipped:
        return False
    may_have_none = source.kind is Kind.TURN or bool(episode.instructions)
    return bool(answer.facts) or (may_have_none and not answer.invented)


def _report(answers: Sequence[Found], statements: Sequence[list[str]], result: Extraction) -> None:
    """Say who extracted, and where the LLM fell short."""
    pairs = zip(answers, statements, strict=True)
    by_rules = sum(bool(stated) and stated is not answer.facts for answer, stated in pairs)
    if by_rules == 0 or by_rules < sum(map(bool, statements)):
        result.extractor = "llm"
    if invented := sum(answer.invented for answer in answers):
        result.warnings.append(
            f"Dropped {invented} of the LLM's facts, which cannot be traced to their sources."
        )
    if by_rules:
        result.warnings.append(
            f"The rules extracted the facts of {by_rules} of {len(answers)} sources,"
            " because the LLM gave no usable answer for them."
        )
