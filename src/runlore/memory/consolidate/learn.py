"""Steps 4 and 6: which procedures a run teaches, bears out or counts against."""

import operator
from collections.abc import Sequence

from runlore.memory.consolidate import paths
from runlore.model.episode import Episode, Outcome, Procedure
from runlore.model.ids import new_id
from runlore.model.lineage import Derivation, Edge
from runlore.model.memory import Memory
from runlore.store import lineage, procedures
from runlore.store.procedures import Outline
from runlore.store.session import Writer


def learn(tx: Writer, episode: Episode, events: Sequence[Memory]) -> Outline | None:
    """A successful run's steps become a new procedure, or validate the matching one."""
    if episode.outcome is not Outcome.SUCCESSFUL:
        return None
    path = paths.path_of(events)
    known = [outline for outline in procedures.outlines(tx, episode.scope) if not outline.general]
    match = next((outline for outline in known if outline.path == path), None)
    if match is None:
        kin = (outline.family for outline in known if paths.same_pattern(outline.path, path))
        match = _add(tx, episode, next(kin, new_id("fam")), path, general=False)
    lineage.add(tx, [Edge(match.id, episode.id, Derivation.SUCCEEDED)])
    return match


def abstract(
    tx: Writer, episode: Episode, events: Sequence[Memory], learned: Outline | None
) -> None:
    """A pattern that recurs becomes a general procedure. A failure marks what it followed."""
    if learned:
        _generalise(tx, episode, learned)
    elif episode.outcome is Outcome.FAILED:
        followed = _followed(paths.path_of(events), procedures.outlines(tx, episode.scope))
        lineage.add(tx, (Edge(outline.id, episode.id, Derivation.FAILED) for outline in followed))


def _generalise(tx: Writer, episode: Episode, learned: Outline) -> None:
    family = [o for o in procedures.outlines(tx, episode.scope) if o.family == learned.family]
    if general := next((outline for outline in family if outline.general), None):
        lineage.add(tx, [Edge(general.id, episode.id, Derivation.SUCCEEDED)])
        return
    runs = lineage.into(tx, (outline.id for outline in family))
    if sum(edge.derivation is Derivation.SUCCEEDED for edge in runs) > 1:
        general = _add(tx, episode, learned.family, learned.path, general=True)
        lineage.add(tx, dict.fromkeys(Edge(general.id, e.source_id, e.derivation) for e in runs))


def _followed(path: paths.Path, known: Sequence[Outline]) -> list[Outline]:
    """The closest specific procedures, and their general ones."""
    for matches in (operator.eq, paths.same_pattern, paths.runs_along):
        if found := [o for o in known if not o.general and matches(path, o.path)]:
            families = {outline.family for outline in found}
            return found + [o for o in known if o.general and o.family in families]
    return []


def _add(tx: Writer, episode: Episode, family: str, path: paths.Path, *, general: bool) -> Outline:
    """Its words are filled in from its episodes, by `rebuild_procedures`."""
    procedure = Procedure(
        tenant=tx.tenant,
        id=new_id("proc"),
        scope=episode.scope,
        family=family,
        general=general,
        path=path,
        created_at=tx.now,
        arrival=tx.arrival(),
    )
    procedures.save(tx, procedure)
    return Outline(procedure.id, family, general, path)
