"""Procedures are found by the goals of the runs that followed them."""

from collections.abc import Sequence

from runlore.memory.recall.context import Item
from runlore.memory.recall.rank import Hit
from runlore.memory.views import procedure_views
from runlore.model.episode import Procedure
from runlore.model.lineage import Derivation
from runlore.store import lineage, procedures
from runlore.store.session import Reader
from runlore.wire.episodes import ProcedureView

# Many of the nearest goals are of runs that taught nothing, or the same thing.
GOALS_READ = 40


def recall_procedures(db: Reader, goals: Sequence[Hit], limit: int) -> list[ProcedureView]:
    """One of each family, the general one where there is one, the most relevant first."""
    of_run = {hit.memory.episode_id: hit.relevance for hit in goals if hit.memory.episode_id}
    relevance: dict[str, float] = {}
    for edge in lineage.out_of(db, of_run):
        if edge.derivation is Derivation.SUCCEEDED:
            known = relevance.get(edge.derived_id, 0.0)
            relevance[edge.derived_id] = max(known, of_run[edge.source_id])
    found = [each for each in procedures.get_many(db, relevance).values() if each.steps]
    families: dict[str, Procedure] = {}
    for procedure in sorted(found, key=lambda p: (relevance[p.id], p.general), reverse=True):
        families.setdefault(procedure.family, procedure)
    views = procedure_views(db, list(families.values())[:limit])
    for view in views:
        view.relevance = relevance[view.id]
    return views


def procedure_item(procedure: ProcedureView) -> Item:
    steps = " ".join(f"({n}) {step.text}" for n, step in enumerate(procedure.steps, 1))
    avoid = f" Avoid: {'; '.join(procedure.pitfalls)}" if procedure.pitfalls else ""
    label = f"worked {procedure.success_count}, failed {procedure.failure_count}"
    return Item(
        procedure.id, f"{procedure.goal} Steps: {steps}{avoid}", procedure.created_at, label
    )
