"""Erasing records, with all that was derived from them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from runlore.memory.consolidate.finalise import refresh_episodes
from runlore.memory.consolidate.procedures import rebuild_procedures
from runlore.memory.consolidate.propose import convention_from
from runlore.memory.facts import drafts
from runlore.memory.facts.ledger import current_confidence
from runlore.memory.policy import workspace_settings
from runlore.model.ids import heading_id
from runlore.model.lineage import Edge
from runlore.model.memory import Kind, Memory, Status
from runlore.model.records import Event, JobKind
from runlore.store import audit, episodes, jobs, lineage, links, memories
from runlore.store.session import Writer
from runlore.store.webhooks import announce
from runlore.understanding.questions import answer_openings

# Forgets come in bursts, and one scrub of the files serves them all.
_SCRUB_DELAY = timedelta(seconds=15)


@dataclass
class Erasure:
    memories: dict[str, Memory] = field(default_factory=dict)
    episodes: list[str] = field(default_factory=list)
    procedures: list[str] = field(default_factory=list)
    rebuilt: list[str] = field(default_factory=list)
    restored: list[str] = field(default_factory=list)

    @property
    def ids(self) -> list[str]:
        gone = (memory.public_id for memory in self.memories.values())
        return list(dict.fromkeys([*gone, *self.episodes, *self.procedures]))


def erase(
    tx: Writer,
    ids: Iterable[str],
    *,
    edges: Sequence[Edge] = (),
    episode_ids: Collection[str] = (),
) -> Erasure:
    """Erase memories, single edges and episodes. What has other sources is rebuilt from them."""
    result, doomed = Erasure(), set(ids)
    edges = [*edges, *_answers_to(tx, doomed)]
    # The episodes whose events or facts change, and so their summaries and procedures too.
    stale = {*episode_ids, *(edge.episode_id for edge in edges if edge.episode_id)}
    lineage.cut(tx, edges)
    weakened = {edge.derived_id for edge in edges}
    while doomed := (doomed | _unsupported(tx, weakened)) - result.memories.keys():
        gone = memories.get_many(tx, doomed)
        weakened = (weakened | _remove(tx, list(gone.values()), stale)) - doomed
        result.memories |= gone
        doomed = set()

    _rebuild(tx, weakened, result, stale)
    _restore(tx, result, stale)
    _drop_episodes(tx, stale, episode_ids, result)
    result.procedures += refresh_episodes(tx, stale)
    schedule_scrub(tx)
    return result


def schedule_scrub(tx: Writer) -> None:
    if not jobs.is_queued(tx, JobKind.SCRUB):
        jobs.enqueue(tx, JobKind.SCRUB, {}, _SCRUB_DELAY)


def _answers_to(tx: Writer, ids: Collection[str]) -> list[Edge]:
    """The edges of the facts that quote a question from one of these turns."""
    asked_in = defaultdict(list)
    for id, episode_id in episodes.holding(tx, ids):
        asked_in[episode_id].append(id)
    found = []
    for episode in episodes.get_many(tx, asked_in).values():
        if not episode.conversation:
            continue
        near = [episode, *episodes.beside(tx, episode, later=True)]
        drawn = lineage.drawn_in(tx, (each.id for each in near))
        if drawn := [edge for edge in drawn if edge.source_id not in ids]:
            turns = memories.get_many(tx, asked_in[episode.id]).values()
            openings = answer_openings(turn.content for turn in turns)
            found += [edge for edge in drawn if (edge.wording or "").startswith(openings)]
    return found


def _sources(tx: Writer, ids: Collection[str]) -> dict[str, list[tuple[Edge, Memory]]]:
    edges = lineage.into(tx, ids)
    sources = memories.get_many(tx, (edge.source_id for edge in edges))
    found = defaultdict(list)
    for edge in edges:
        found[edge.derived_id].append((edge, sources[edge.source_id]))
    return found


def _unsupported(tx: Writer, ids: Collection[str]) -> set[str]:
    """Those with no source left, and proposals that no longer have two workspaces."""
    sources = _sources(tx, ids)

    def supported(memory: Memory) -> bool:
        proposal = memory.kind is Kind.CONVENTION and memory.status is Status.CANDIDATE
        return len({source.scope for _, source in sources[memory.id]}) > proposal

    return {id for id, memory in memories.get_many(tx, ids).items() if not supported(memory)}


def _remove(tx: Writer, gone: Sequence[Memory], stale: set[str]) -> set[str]:
    """Returns the ids of what was derived from them."""
    ids = [memory.id for memory in gone]
    derived = lineage.out_of(tx, ids)
    stale.update(edge.episode_id for edge in (*derived, *lineage.into(tx, ids)) if edge.episode_id)
    stale.update(episode_id for _, episode_id in episodes.holding(tx, ids))
    conventions = [memory for memory in gone if memory.kind is Kind.CONVENTION]
    opposed = links.of(tx, (convention.id for convention in conventions))

    episodes.remove_events(tx, ids)
    lineage.remove_touching(tx, ids)
    links.remove_touching(tx, ids)
    memories.remove(tx, gone)

    reassess(tx, (link.other_id for each in opposed.values() for link in each))
    for convention in conventions:
        if convention.status is Status.ACTIVE:
            audit.record(tx, None, "convention.remove", convention.id)
            announce(tx, Event.CONVENTION_REMOVED, {"memoryId": convention.id})
    return {edge.derived_id for edge in derived}


def reassess(tx: Writer, fact_ids: Iterable[str]) -> None:
    """Give facts back the confidence that a convention's objection cost them."""
    facts = [m for m in memories.get_many(tx, fact_ids).values() if m.kind is Kind.FACT]
    memories.update(tx, *(replace(f, confidence=current_confidence(tx, f.id)) for f in facts))


def _rebuild(tx: Writer, ids: Collection[str], result: Erasure, stale: set[str]) -> None:
    # A convention may be in the words of a fact that changes here, so facts go first.
    ids = {*ids, *(edge.derived_id for edge in lineage.out_of(tx, ids))}
    survivors = memories.get_many(tx, ids).values()
    receded = []
    for memory in sorted(survivors, key=lambda memory: memory.kind is Kind.CONVENTION):
        sources = _sources(tx, [memory.id])[memory.id]
        if memory.kind is Kind.CONVENTION:
            rebuilt = convention_from([fact for _, fact in sources], memory)
        else:
            rebuilt = drafts.rebuilt(memory, sources, workspace_settings(tx, memory.scope))
            rebuilt = replace(rebuilt, confidence=current_confidence(tx, memory.id))
        if rebuilt.content == memory.content:
            memories.update(tx, rebuilt)
        else:
            memories.rewrite(tx, [rebuilt])
            stale.update(edge.episode_id for edge, _ in sources if edge.episode_id)
        result.rebuilt.append(memory.id)
        if rebuilt.last_stated < memory.last_stated:
            receded.append(memory.id)
    for id in receded:
        _give_way(tx, memories.get_many(tx, [id])[id], result, stale)


def _give_way(tx: Writer, fact: Memory, result: Erasure, stale: set[str]) -> None:
    """Without its last restatement, a fact can be older than one that it had superseded."""
    later = [m for m in memories.superseded_by(tx, [fact.id]) if m.last_stated > fact.last_stated]
    if not later:
        return
    heir = max(later, key=lambda memory: memory.last_stated)
    memories.update(
        tx,
        replace(heir, status=fact.status, valid_to=fact.valid_to, superseded_by=fact.superseded_by),
        replace(fact, status=Status.SUPERSEDED, valid_to=heir.last_stated, superseded_by=heir.id),
    )
    if fact.status is Status.ACTIVE:
        result.restored.append(heir.id)
    stale.update(edge.episode_id for edge in lineage.into(tx, [fact.id]) if edge.episode_id)


def _restore(tx: Writer, result: Erasure, stale: set[str]) -> None:
    """What a forgotten fact had superseded takes over the rest of its span."""
    for older in memories.superseded_by(tx, result.memories):
        heir = older
        while heir.superseded_by in result.memories:
            heir = result.memories[heir.superseded_by]
        status = Status.SUPERSEDED if heir.superseded_by else Status.ACTIVE
        memories.update(
            tx,
            replace(older, status=status, valid_to=heir.valid_to, superseded_by=heir.superseded_by),
        )
        if status is Status.ACTIVE:
            result.restored.append(older.id)
    stale.update(edge.episode_id for edge in lineage.into(tx, result.restored) if edge.episode_id)


def _drop_episodes(tx: Writer, stale: set[str], named: Collection[str], result: Erasure) -> None:
    """An episode goes with its last event, and its goal with it."""
    gone = [id for id in stale if id in named or not episodes.count_events(tx, id)]
    taught = {edge.derived_id for edge in lineage.out_of(tx, gone)}
    lineage.remove_touching(tx, gone)
    memories.remove(tx, memories.get_many(tx, map(heading_id, gone)).values())
    for id in gone:
        episodes.remove(tx, id)
    stale.difference_update(gone)
    result.episodes += gone
    result.procedures += rebuild_procedures(tx, taught)
