"""Applying the models to what is already stored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from runlore.memory.consolidate.extract import earlier_turns, is_read, message_of
from runlore.memory.consolidate.finalise import refresh_episodes_of
from runlore.memory.embedding import embed_stored
from runlore.memory.facts.comparisons import Comparisons
from runlore.memory.facts.revisit import Change, of_stored, revisit
from runlore.memory.facts.verdicts import Verdicts
from runlore.memory.forget.erase import erase
from runlore.memory.service import Service
from runlore.model.errors import ConfigurationError, Unavailable
from runlore.model.lineage import Derivation
from runlore.model.memory import Kind, Status
from runlore.store import audit, episodes, lineage, links, memories
from runlore.store.session import Writer, batched
from runlore.understanding.extraction import Brief
from runlore.understanding.judgement import Relation
from runlore.understanding.local_extractor import TURN_END, TURN_START, LocalExtractor

_FACTS_A_WRITE = 10

Progress = Callable[[int, int], None]


def rejudge(
    service: Service, tenant: str, scope: str, progress: Progress, *, commit: bool
) -> list[Change]:
    """Without `commit`, each step is rolled back, and so does not see the steps before it.

    No fact is added, since one that is missing may have been forgotten on request.
    """
    if service.settings.judge == "exact":
        raise ConfigurationError("Judging again needs a model, so unset RUNLORE_JUDGE=exact.")
    if not service.embedder.wait():
        raise Unavailable(str(service.embedder.problem))
    service.backbone.require()
    steps = list(_steps(service, tenant, scope, commit))
    changes: list[Change] = []
    for done, step in enumerate(steps, 1):
        changes += step()
        progress(done, len(steps))
    if commit and changes:
        with service.store.write(tenant) as tx:
            audit.record(tx, None, "scope.rejudge", scope, changes=len(changes))
    return changes if commit else _as_if_applied(changes)


def _steps(
    service: Service, tenant: str, scope: str, commit: bool
) -> Iterator[Callable[[], list[Change]]]:
    with service.store.read(tenant) as db:
        read_by_rules = episodes.conversations_read_by(db, scope, "rules")
        facts = memories.fact_ids(db, scope, [Status.ACTIVE, Status.SUPERSEDED])
        hidden = memories.fact_ids(db, scope, [Status.SUPERSEDED])
    for id in read_by_rules:
        yield partial(_drop_chatter, service, tenant, scope, id, commit)
    for ids in batched(hidden, _FACTS_A_WRITE):
        yield partial(_restore_hidden, service, tenant, scope, ids, commit)
    for ids in batched(facts, _FACTS_A_WRITE):
        yield partial(_compare, service, tenant, scope, ids, commit)


def _compare(
    service: Service, tenant: str, scope: str, ids: Sequence[str], commit: bool
) -> list[Change]:
    comparisons = of_stored(service, tenant, ids, with_llm=True)
    return comparisons.write(scope, lambda tx: revisit(comparisons, tx, scope, ids), commit=commit)


def _drop_chatter(
    service: Service, tenant: str, scope: str, episode_id: str, commit: bool
) -> list[Change]:
    """Take back the facts that rules drew from turns in which the model finds none."""
    with service.store.read(tenant) as db:
        episode = episodes.get(db, episode_id)
        events = episodes.events_of(db, [episode_id])[episode_id]
        drawn = lineage.drawn_in(db, [episode_id])
    sources = {edge.source_id for edge in drawn if edge.derivation is Derivation.EXTRACTED}
    turns = earlier_turns(service, episode) if episode else []
    turns += [event for event in events if event.kind is Kind.TURN and is_read(event)]
    # The model does not read the middle of a longer turn, so it cannot say that it is empty.
    doubted = {t.id for t in turns if t.id in sources and len(t.content) <= TURN_START + TURN_END}
    messages = [message_of(turn, wanted=turn.id in doubted) for turn in turns]
    found = LocalExtractor(service.backbone).extract(messages, Brief()).facts
    empty = doubted - {turns[at].id for at, facts in found.items() if facts}

    def drop(tx: Writer) -> tuple[list[Change], list[str]]:
        edges = [edge for edge in lineage.drawn_in(tx, [episode_id]) if edge.source_id in empty]
        erasure = erase(tx, (), edges=edges)
        changes = [Change("dropped", memory) for memory in erasure.memories.values()]
        changes += [Change("restored", m) for m in memories.get_many(tx, erasure.restored).values()]
        return changes, erasure.rebuilt

    if not empty:
        return []
    changes, rebuilt = Comparisons(service, tenant, {}).write(scope, drop, commit=commit)
    embed_stored(service, tenant, rebuilt)
    return changes


def _restore_hidden(
    service: Service, tenant: str, scope: str, ids: Sequence[str], commit: bool
) -> list[Change]:
    """Bring back the facts that were superseded by one that does not conflict with them."""
    comparisons = Comparisons(service, tenant, {}, Verdicts(service.judges(with_llm=True)))

    def restore(tx: Writer) -> list[Change]:
        changes = []
        for fact in memories.get_many(tx, ids).values():
            heir = memories.get(tx, fact.superseded_by) if fact.superseded_by else None
            restored = replace(fact, status=Status.ACTIVE, valid_to=None, superseded_by=None)
            if heir is None or memories.twin(tx, restored):
                continue
            if comparisons.relation(fact, heir, 1, of=heir) is Relation.COMPATIBLE:
                memories.update(tx, restored)
                links.remove_between(tx, fact.id, heir.id)
                changes.append(Change("restored", fact, heir))
        refresh_episodes_of(tx, (change.fact.id for change in changes))
        return changes

    return comparisons.write(scope, restore, commit=commit)


def _as_if_applied(changes: Sequence[Change]) -> list[Change]:
    """Leave out what could not happen once an earlier change has taken a fact away."""
    gone: set[str] = set()
    kept = []
    for change in changes:
        if change.fact.id not in gone and not (change.other and change.other.id in gone):
            kept.append(change)
            if change.what in ("dropped", "merged", "superseded"):
                gone.add(change.fact.id)
    return kept
