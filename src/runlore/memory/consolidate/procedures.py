"""A procedure's words and counts, always made afresh from its episodes.

Consolidating, reviewing and forgetting all end here, so none can leave a stale step behind.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from runlore.language.placeholders import Generaliser
from runlore.language.summaries import without_courtesies
from runlore.memory.consolidate import paths
from runlore.model.episode import Procedure, Step
from runlore.model.ids import heading_id
from runlore.model.lineage import Derivation
from runlore.model.memory import Memory, Status
from runlore.store import episodes, lineage, memories, procedures
from runlore.store.session import Reader, Writer

# Only so many runs are read, so that a well-worn procedure costs no more than a new one.
_RUNS_READ = 8
_MOST_STEPS = 1_000
_MOST_GENERAL_STEPS = 100
_MOST_PITFALLS = 10
_CHARACTERS_READ = 4_000
_CHARACTERS_SHOWN = 500


@dataclass(frozen=True, slots=True)
class _Run:
    goal: str
    path: paths.Path
    steps: list[Memory]
    violations: list[str]


def rebuild_procedures(tx: Writer, ids: Iterable[str]) -> list[str]:
    """Returns the ids of those that are gone, for want of successful runs."""
    gone = []
    for procedure in procedures.get_many(tx, ids).values():
        edges = lineage.into(tx, [procedure.id])
        won = [edge.source_id for edge in edges if edge.derivation is Derivation.SUCCEEDED]
        lost = [edge.source_id for edge in edges if edge.derivation is Derivation.FAILED]
        if procedure.general and len(won) == 1 and len(lineage.out_of(tx, won)) == 1:
            # Its last run has no specific procedure, and what it taught would be lost.
            procedure = replace(procedure, general=False)
        if len(won) < (2 if procedure.general else 1):
            gone.append(procedure.id)
            continue
        write = _general if procedure.general else _specific
        successes = _read_runs(tx, won[-_RUNS_READ:] if procedure.general else won[:1])
        violations = [text for run in _read_runs(tx, lost[-_RUNS_READ:]) for text in run.violations]
        counted = replace(
            procedure, path=successes[0].path, success_count=len(won), failure_count=len(lost)
        )
        procedures.save(tx, write(counted, successes, violations))
    procedures.remove(tx, gone)
    lineage.remove_touching(tx, gone)
    return gone


def shown_events(db: Reader, episode_id: str, events: Sequence[Memory]) -> list[Memory]:
    """Leaves out events whose facts wait, were turned down or are all outdated."""
    edges = lineage.drawn_in(db, [episode_id])
    facts = memories.get_many(db, (edge.derived_id for edge in edges))
    statuses: dict[str, set[Status]] = {}
    for edge in edges:
        statuses.setdefault(edge.source_id, set()).add(facts[edge.derived_id].status)
    shown = ({Status.ACTIVE}, {Status.ACTIVE, Status.SUPERSEDED})
    active = (event for event in events if event.status is Status.ACTIVE)
    return [event for event in active if statuses.get(event.id, shown[0]) in shown]


def _read_runs(db: Reader, episode_ids: Sequence[str]) -> list[_Run]:
    events = episodes.events_of(db, episode_ids)
    headings = memories.get_many(db, map(heading_id, episode_ids))
    runs = []
    for id in episode_ids:
        shown = shown_events(db, id, events[id])
        heading = headings.get(heading_id(id))
        violations = [_text(event) for event in shown if event.type == "violation"]
        goal = _text(heading) if heading else ""
        runs.append(_Run(goal, paths.path_of(events[id]), paths.steps_of(shown), violations))
    return runs


def _specific(procedure: Procedure, runs: Sequence[_Run], violations: Sequence[str]) -> Procedure:
    steps = (Step(_shorten(_text(s)), paths.tool_of(s)) for s in runs[0].steps[:_MOST_STEPS])
    return replace(procedure, goal=runs[0].goal, steps=tuple(steps), pitfalls=_pitfalls(violations))


def _general(procedure: Procedure, runs: Sequence[_Run], violations: Sequence[str]) -> Procedure:
    outlines = sorted((_outline(run) for run in runs), key=len)
    words = Generaliser([[run.goal, *(_text(step) for _, step in _outline(run))] for run in runs])
    steps = []
    for identity, step in outlines[0]:
        peers = [
            next((other for name, other in outline if name == identity), None)
            or next((other for name, other in outline if paths.alike(identity, name)), None)
            for outline in outlines[1:]
        ]
        texts = [_text(each) for each in (step, *peers) if each]
        if 2 * len(texts) > len(outlines):
            steps.append(Step(_shorten(words.generalise(texts)), paths.tool_of(step)))
    return replace(
        procedure,
        goal=words.typical([_shorten(without_courtesies(run.goal)) for run in runs]),
        steps=tuple(steps),
        pitfalls=_pitfalls([words.generalise([text]) for text in violations]),
    )


def _outline(run: _Run) -> list[tuple[str, Memory]]:
    """A run's steps by identity, with each repeated step once."""
    repeats = groupby(run.steps, key=paths.identity)
    return [(identity, next(steps)) for identity, steps in repeats][:_MOST_GENERAL_STEPS]


def _pitfalls(violations: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_shorten, violations)))[-_MOST_PITFALLS:]


def _text(event: Memory) -> str:
    return event.content[:_CHARACTERS_READ].strip()


def _shorten(text: str) -> str:
    return text if len(text) <= _CHARACTERS_SHOWN else text[: _CHARACTERS_SHOWN - 1] + "…"
