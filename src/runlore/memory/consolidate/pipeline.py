"""The seven steps. Models are called first, and then one transaction applies it all."""

from dataclasses import dataclass, replace

from runlore.memory.consolidate.extract import Extraction, extract
from runlore.memory.consolidate.finalise import finalise
from runlore.memory.consolidate.fragments import choose_fragments, store_fragments
from runlore.memory.consolidate.learn import abstract, learn
from runlore.memory.consolidate.procedures import rebuild_procedures
from runlore.memory.consolidate.promote import promote
from runlore.memory.consolidate.propose import proposal_shelves, propose
from runlore.memory.consolidate.record import clear_session, record
from runlore.memory.consolidate.score import score
from runlore.memory.consolidate.summary import llm_summary
from runlore.memory.embedding import embed, embed_stored
from runlore.memory.facts.comparisons import Comparisons
from runlore.memory.facts.ledger import open_ledger
from runlore.memory.facts.verdicts import Verdicts
from runlore.memory.policy import tenant_settings, workspace_settings
from runlore.memory.service import Service
from runlore.model.episode import Episode
from runlore.model.ids import heading_id
from runlore.model.memory import Memory
from runlore.model.records import Event
from runlore.model.scopes import workspace_of
from runlore.model.shelves import CONVENTION_TYPES
from runlore.store import episodes, lineage, memories
from runlore.store.memories import Embeddings
from runlore.store.session import Writer
from runlore.store.webhooks import announce
from runlore.understanding.questions import answer_openings


@dataclass(frozen=True, slots=True)
class _Plan:
    events: list[Memory]
    extraction: Extraction
    fragments: list[tuple[str, Memory]]
    embeddings: Embeddings
    summary: str | None


def consolidate_episode(service: Service, episode: Episode) -> None:
    """Close an open episode, with the goal and instructions that it carries. Safe to repeat."""
    plan = _plan(service, episode)
    # By default, an LLM that has just failed to extract is not asked to judge.
    verdicts = Verdicts(service.judges(with_llm=plan.extraction.extractor == "llm"))
    comparisons = Comparisons(service, episode.tenant, plan.embeddings, verdicts)

    def close(tx: Writer) -> None:
        current = episodes.get(tx, episode.id)
        if current and not current.closed_at:
            _apply(comparisons, tx, replace(episode, idle_seconds=current.idle_seconds), plan)

    comparisons.write(episode.scope, close)
    embed_stored(service, episode.tenant, [heading_id(episode.id)])


def _apply(comparisons: Comparisons, tx: Writer, episode: Episode, plan: _Plan) -> None:
    waits = workspace_settings(tx, episode.scope).promotion.workspace_candidates.enabled
    # 1. Record. A forget that raced this wins: only sources that are still there are used.
    episode, events = record(tx, episode, plan.events)
    if not events:
        episodes.remove(tx, episode.id)
        return
    present = {event.id for event in events}
    # 2. Score.
    episode = _with_results(episode, events, plan.extraction)
    episodes.save(tx, episode)
    # 3. Promote the extracted facts.
    stated = _still_stated(tx, plan.extraction, present)
    with open_ledger(comparisons, tx, episode.scope) as ledger:
        facts = promote(tx, ledger, stated, as_candidates=waits)
    # 4. Learn a procedure.
    learned = learn(tx, episode, events, plan.embeddings)
    # 5. Finalise.
    intact = len(stated) == len(plan.extraction.facts)
    finalise(tx, episode, plan.embeddings, plan.summary if intact else None)
    store_fragments(tx, episode, [f for f in plan.fragments if f[1].id in present], plan.embeddings)
    # 6. Abstract across episodes.
    abstract(tx, episode, events, plan.embeddings, learned)
    rebuild_procedures(tx, (edge.derived_id for edge in lineage.out_of(tx, [episode.id])))
    # 7. Propose conventions, and clear the session.
    propose(comparisons, tx, (fact.id for fact in facts))
    clear_session(tx, episode, events)
    if comparisons.warnings and (closed := episodes.get(tx, episode.id)):
        warnings = dict.fromkeys((*closed.warnings, *comparisons.warnings))
        episodes.save(tx, replace(closed, warnings=tuple(warnings)))
    announce(tx, Event.CATEGORIZE, _categorized(episode))


def _plan(service: Service, episode: Episode) -> _Plan:
    with service.store.read(episode.tenant) as db:
        events = episodes.events_of(db, [episode.id])[episode.id]
        settings = workspace_settings(db, episode.scope)
        image_hosts = tenant_settings(db).screening.allowed_image_hosts
    extraction = extract(service, episode, events, settings, image_hosts)
    fragments, cut = choose_fragments(events, settings.consolidation.max_fragments)
    if cut:
        extraction.limits_hit.append("maxFragments")
    texts = [fact.content for fact, _ in extraction.facts] + [text for text, _ in fragments]
    embeddings = embed(service, [episode.goal, *texts] if episode.goal else texts)
    summary = llm_summary(service, episode, extraction)
    if any(fact.type in CONVENTION_TYPES for fact, _ in extraction.facts):
        proposal_shelves(service, episode.tenant)
    return _Plan(events, extraction, fragments, embeddings, summary)


def _still_stated(
    tx: Writer, extraction: Extraction, present: set[str]
) -> list[tuple[Memory, Memory]]:
    """The facts whose source, and any question that they quote, were not forgotten meanwhile."""
    others = {event.id: event for event in extraction.read if event.id not in present}
    openings = answer_openings(others[id].content for id in memories.buried(tx, others))
    return [
        (fact, source)
        for fact, source in extraction.facts
        if source.id in present and not fact.content.startswith(openings)
    ]


def _with_results(episode: Episode, events: list[Memory], extraction: Extraction) -> Episode:
    success, outcome = score(events)
    return replace(
        episode,
        score=success,
        outcome=outcome,
        extractor=extraction.extractor,
        limits_hit=tuple(extraction.limits_hit),
        warnings=(*episode.warnings, *extraction.warnings),
    )


def _categorized(episode: Episode) -> dict[str, object]:
    return {
        "workspaceId": workspace_of(episode.scope),
        "runId": episode.run_id,
        "episodeId": episode.id,
        "outcome": episode.outcome,
        "successScore": episode.score,
    }
