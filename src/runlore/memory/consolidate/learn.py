"""Steps 4 and 6: which procedures a run teaches, bears out or counts against."""

import operator
from collections.abc import Mapping, Sequence

from runlore.memory.consolidate import paths
from runlore.memory.consolidate.tasks import Goal, Task
from runlore.model.episode import Episode, Outcome, Procedure
from runlore.model.ids import new_id
from runlore.model.lineage import Derivation, Edge
from runlore.model.memory import Memory
from runlore.store import lineage, procedures
from runlore.store.memories import Embeddings
from runlore.store.procedures import Outline
from runlore.store.session import Writer

_Goals = Mapping[str, Sequence[Goal]]


def learn(
    tx: Writer, episode: Episode, events: Sequence[Memory], embeddings: Embeddings
) -> Outline | None:
    """A successful run's steps become a new procedure, or validate the matching one.

    A specific procedure counts only the runs for its own task. The same steps for another task of
    that kind are left to `abstract`.
    """
    if episode.outcome is not Outcome.SUCCESSFUL:
        return None
    task = Task(episode, events, embeddings)
    known = procedures.outlines(tx, episode.scope)
    alike = [outline for outline in known if paths.same_pattern(outline.path, task.path)]
    goals = task.goals_of(tx, (outline.id for outline in alike))
    family = _family(task, alike, goals) or new_id("fam")
    own = (o for o in alike if o.family == family and not o.general and o.path == task.path)
    match = next(own, None) or _add(tx, episode, family, task.path, general=False)
    if _is_for(task, goals[match.id]):
        lineage.add(tx, [Edge(match.id, episode.id, Derivation.SUCCEEDED)])
    return match


def abstract(
    tx: Writer,
    episode: Episode,
    events: Sequence[Memory],
    embeddings: Embeddings,
    learned: Outline | None,
) -> None:
    """A pattern that recurs becomes a general procedure. A failure marks what it followed."""
    if learned:
        _generalise(tx, episode, learned)
    elif episode.outcome is Outcome.FAILED:
        followed = _followed(tx, episode, Task(episode, events, embeddings))
        lineage.add(tx, (Edge(outline.id, episode.id, Derivation.FAILED) for outline in followed))


def _family(task: Task, outlines: Sequence[Outline], goals: _Goals) -> str | None:
    """The family whose goals are nearest the task's, if any is of its kind."""
    kinship = {outline.family: 0.0 for outline in outlines}
    unnamed = dict.fromkeys(kinship)
    for outline in outlines:
        for goal in goals[outline.id]:
            kinship[outline.family] = max(kinship[outline.family], task.kinship(goal))
            unnamed.pop(outline.family, None)
    if task.goal and max(kinship.values(), default=0) >= 1:
        return max(kinship, key=kinship.__getitem__)
    # Where a goal is missing only the steps can decide, and not if several tasks share them.
    return next(iter(kinship if len(kinship) == 1 and not task.goal else unnamed), None)


def _is_for(task: Task, goals: Sequence[Goal]) -> bool:
    return not (task.goal and goals) or task.is_same(goals[0])


def _generalise(tx: Writer, episode: Episode, learned: Outline) -> None:
    family = [o for o in procedures.outlines(tx, episode.scope) if o.family == learned.family]
    if general := next((outline for outline in family if outline.general), None):
        lineage.add(tx, [Edge(general.id, episode.id, Derivation.SUCCEEDED)])
        return
    runs = {e.source_id: e.derivation for e in lineage.into(tx, (o.id for o in family))}
    runs[episode.id] = Derivation.SUCCEEDED
    if sum(how is Derivation.SUCCEEDED for how in runs.values()) > 1:
        general = _add(tx, episode, learned.family, learned.path, general=True)
        lineage.add(tx, (Edge(general.id, id, how) for id, how in runs.items()))


def _followed(tx: Writer, episode: Episode, task: Task) -> list[Outline]:
    """Of the closest procedures for its kind of task: the general one, and those for this task."""
    known = procedures.outlines(tx, episode.scope)
    for matches in (operator.eq, paths.same_pattern, paths.runs_along):
        close = [outline for outline in known if matches(task.path, outline.path)]
        families = {outline.family for outline in close}
        close += [o for o in known if o.general and o.family in families and o not in close]
        goals = task.goals_of(tx, (outline.id for outline in close))
        if family := _family(task, close, goals):
            kin = [outline for outline in close if outline.family == family]
            if not any(outline.general for outline in kin):
                return kin
            return [o for o in kin if o.general or _is_for(task, goals[o.id])]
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
