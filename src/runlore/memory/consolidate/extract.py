"""Step 3, before the transaction: which facts the events state."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from runlore.language.host_blocks import without_host_blocks
from runlore.memory.facts.drafts import draft_fact
from runlore.memory.service import Service
from runlore.memory.write.screen import screened_fact
from runlore.model.episode import Episode
from runlore.model.errors import Unavailable
from runlore.model.memory import TOOL_ROLES, Kind, Memory, Status
from runlore.store import episodes
from runlore.understanding.extraction import Brief, Extractor, Message
from runlore.wire.settings import WorkspaceSettings

# An episode can open with the answer to a question that the one before it ended on.
_EARLIER_TURNS = 2


@dataclass
class Extraction:
    # Each fact with its source.
    facts: list[tuple[Memory, Memory]] = field(default_factory=list)
    # All that was read, the context included.
    read: list[Memory] = field(default_factory=list)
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
    earlier = earlier_turns(service, episode)
    own = [e for e in _as_told(episode, events)[: limits.max_entries] if is_read(e)]
    result.read = [*earlier, *own]
    messages = [message_of(turn, wanted=False) for turn in earlier]
    messages += [message_of(event, wanted=_states_facts(event, settings)) for event in own]

    # One more than is kept shows whether the limit cut anything.
    brief = Brief(limits.max_facts_per_entry + 1, episode.goal, episode.instructions)
    statements = _read(service.extractors(), messages, brief, result)
    if any(len(stated) > limits.max_facts_per_entry for stated in statements.values()):
        result.limits_hit.append("maxFactsPerEntry")

    now = service.now()
    for at, source in enumerate(result.read):
        for text in statements.get(at, [])[: limits.max_facts_per_entry]:
            fact = replace(draft_fact(source, text, now), episode_id=episode.id)
            result.facts.append((screened_fact(fact, source, image_hosts), source))
    return result


def is_read(event: Memory) -> bool:
    """A tool's or the system's turn is no part of what was said, not even as context."""
    is_aside = event.kind is Kind.TURN and (event.role or "").casefold() in TOOL_ROLES
    return event.status is Status.ACTIVE and not is_aside


def message_of(event: Memory, *, wanted: bool) -> Message:
    text = without_host_blocks(event.content)
    return Message(
        text,
        event.owner if event.by_machine else event.speaker,
        event.local_time,
        event.type,
        is_turn=event.kind is Kind.TURN,
        by_machine=event.by_machine,
        wanted=wanted and bool(text),
    )


def earlier_turns(service: Service, episode: Episode) -> list[Memory]:
    if not episode.conversation:
        return []
    with service.store.read(episode.tenant) as db:
        ids = [previous.id for previous in episodes.beside(db, episode, later=False)]
        events = [event for each in episodes.events_of(db, ids).values() for event in each]
    return [e for e in events if e.kind is Kind.TURN and is_read(e)][-_EARLIER_TURNS:]


def _as_told(episode: Episode, events: Sequence[Memory]) -> list[Memory]:
    """An undated turn is stored once, but each session that has it said it at a time of its own."""
    told, written = [], episode.last_write_at
    for event in reversed(events):
        if (event.run_id, event.agent_id) == (episode.run_id, episode.agent_id):
            written = event.valid_from if event.time_uncertain else event.created_at
        elif _is_undated_turn(event):
            event = replace(event, valid_from=max(written, event.valid_from))
        told.append(event)
    return told[::-1]


def _is_undated_turn(event: Memory) -> bool:
    return event.kind is Kind.TURN and event.time_uncertain


def _states_facts(event: Memory, settings: WorkspaceSettings) -> bool:
    # What another session already consolidated has given its facts.
    if event.episode_id and not _is_undated_turn(event):
        return False
    if event.kind is Kind.ENTRY:
        return settings.promotable(event.type)
    return event.kind is Kind.OBSERVATION or not event.by_machine


def _read(
    extractors: Sequence[Extractor], messages: Sequence[Message], brief: Brief, result: Extraction
) -> dict[int, list[str]]:
    """The facts of each wanted message. The episode names the first extractor that found any."""
    statements: dict[int, list[str]] = {}
    readers = []
    for extractor in extractors:
        unread = [
            replace(m, wanted=False) if at in statements else m for at, m in enumerate(messages)
        ]
        if not any(message.wanted for message in unread):
            break
        try:
            reading = extractor.extract(unread, brief)
        except Unavailable as error:
            result.warnings.append(f"{error.message} The facts were extracted without it.")
            continue
        statements |= reading.facts
        result.warnings += reading.warnings
        if reading.facts:
            readers.append((extractor.name, any(reading.facts.values())))
    result.extractor, _ = max(readers, key=lambda reader: reader[1], default=("rules", False))
    return statements
