"""Procedures are found by the goals of the runs that followed them."""

from collections.abc import Sequence
from itertools import groupby

from runlore.language.facts.chatter import is_chatter
from runlore.language.summaries import summarise, without_courtesies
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
# A run that failed along a procedure still shows what it is tried for, and left its pitfall there.
_WEIGHTS = {Derivation.SUCCEEDED: 1.0, Derivation.FAILED: 0.6}
_PITFALLS_IN_CONTEXT = 3
_CHARACTERS_IN_FULL = 200
_GOAL_CHARACTERS = 120


def recall_procedures(db: Reader, goals: Sequence[Hit], limit: int) -> list[ProcedureView]:
    """One of each family, the general one where there is one, the most relevant first."""
    of_run = {hit.memory.episode_id: hit.relevance for hit in goals if hit.memory.episode_id}
    relevance: dict[str, float] = {}
    for edge in lineage.out_of(db, of_run):
        if weight := _WEIGHTS.get(edge.derivation):
            known = relevance.get(edge.derived_id, 0.0)
            relevance[edge.derived_id] = max(known, weight * of_run[edge.source_id])
    found = [each for each in procedures.get_many(db, relevance).values() if _says_how(each)]
    families: dict[str, Procedure] = {}
    for procedure in sorted(found, key=lambda p: (relevance[p.id], p.general), reverse=True):
        families.setdefault(procedure.family, procedure)
    views = procedure_views(db, list(families.values())[:limit])
    for view in views:
        view.relevance = relevance[view.id]
    return views


def procedure_item(procedure: ProcedureView) -> Item:
    goal = summarise(without_courtesies(procedure.goal), _GOAL_CHARACTERS)
    goal = f"For goals such as: {goal}" if procedure.general else goal
    steps = " ".join(f"({n}) {text}" for n, text in enumerate(_in_brief(procedure), 1))
    latest = procedure.pitfalls[-_PITFALLS_IN_CONTEXT:]
    avoid = f" Avoid: {'; '.join(latest)}" if latest else ""
    label = f"worked {procedure.success_count}, failed {procedure.failure_count}"
    return Item(procedure.id, f"{goal} Steps: {steps}{avoid}", procedure.created_at, label)


def _in_brief(procedure: ProcedureView) -> list[str]:
    """Long steps are cut to their tools, or a budget would end before the step that matters."""
    steps = [step for step in procedure.steps if step.tool or not is_chatter(step.text)]
    if sum(len(step.text) for step in steps) <= _CHARACTERS_IN_FULL:
        return [step.text for step in steps]
    # Where one tool, such as a shell, does everything, its name says nothing.
    by_tool = len({step.tool for step in steps}) > 1
    texts = (step.tool if by_tool and step.tool else summarise(step.text) for step in steps)
    return [text for text, _ in groupby(texts)]


def _says_how(procedure: Procedure) -> bool:
    """A bare "Task completed" is nothing to follow."""
    return any(step.tool or not is_chatter(step.text) for step in procedure.steps)
