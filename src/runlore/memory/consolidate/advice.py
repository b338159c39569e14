"""What else an LLM is asked before the transaction: a summary, and unsure comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from runlore.language.screening import screen
from runlore.language.sentences import split_sentences
from runlore.language.statements import Relation
from runlore.memory.consolidate.extract import Extraction
from runlore.memory.facts import reconcile
from runlore.memory.facts.ledger import nearest, warm_up
from runlore.memory.service import Service
from runlore.model.episode import Episode
from runlore.model.memory import Kind, Memory, Status
from runlore.providers.llm import LLMFailure
from runlore.store.memories import Embeddings


@dataclass
class Advice:
    summary: str | None = None
    rulings: dict[tuple[str, str], Relation] = field(default_factory=dict)


def advise(
    service: Service, episode: Episode, extraction: Extraction, embeddings: Embeddings
) -> Advice:
    advice = Advice()
    facts = [fact for fact, _ in extraction.facts if fact.status is Status.ACTIVE]
    if service.llm is None or extraction.extractor != "llm" or not facts:
        return advice
    try:
        if pairs := _unsure_pairs(service, episode, facts, embeddings):
            for pair, ruling in zip(pairs, service.llm.judge(pairs), strict=True):
                advice.rulings[pair] = _relation(pair[0], ruling)
    except LLMFailure as failure:
        extraction.warnings.append(
            f"The rules compared the facts, because the LLM failed: {failure}"
        )
    try:
        summary = service.llm.summarise(episode.goal, [fact.content for fact in facts])
        advice.summary = None if screen(summary) else summary
    except LLMFailure as failure:
        extraction.warnings.append(
            f"The rules wrote the summary, because the LLM failed: {failure}"
        )
    return advice


def _unsure_pairs(
    service: Service, episode: Episode, facts: Sequence[Memory], embeddings: Embeddings
) -> list[tuple[str, str]]:
    shelf, _ = warm_up(service, episode.tenant, episode.scope)
    pairs = (
        reconcile.in_order(known, fact)
        for fact in facts
        for known, _ in nearest(shelf, fact.content, embeddings)
        if known.kind is Kind.FACT and known.status is Status.ACTIVE
        if reconcile.judge(known, fact).relation is Relation.CONFLICT
    )
    return list(dict.fromkeys((older.content, newer.content) for older, newer in pairs))


def _relation(older: str, ruling: str) -> Relation:
    """No ruling merges what the rules saw differ, or hides a longer text for one sentence."""
    if ruling != "conflict":
        return Relation.COMPATIBLE
    return Relation.SUPERSEDES if len(split_sentences(older)) == 1 else Relation.CONFLICT
