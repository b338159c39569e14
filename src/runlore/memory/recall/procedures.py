"""Procedures are found by the goals of the runs that followed them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from runlore.language.facts.chatter import is_chatter
from runlore.language.summaries import summarise, without_courtesies
from runlore.language.terms import terms
from runlore.memory.recall.briefing import Briefing
from runlore.memory.recall.context import Item
from runlore.memory.recall.hits import Hit, points_for
from runlore.memory.views import procedure_views
from runlore.model.episode import Procedure, Step
from runlore.model.lineage import Derivation
from runlore.store import lineage, procedures
from runlore.store.session import Reader
from runlore.wire.recall import RecalledProcedure

# Many of the nearest goals are of runs that taught nothing, or the same thing.
GOALS_READ = 40
# A run that failed along a procedure still shows what it is tried for, and left its pitfall there.
_FAILED_RUN = 0.6
_IN_CONTEXT = 3
_PITFALLS_IN_CONTEXT = 3
_CHARACTERS_IN_FULL = 200
_GOAL_CHARACTERS = 120
# Steps of no more terms than this are one bare command, such as "make test".
_BARE_TERMS = 3
_STEPS_READ = 8


@dataclass(frozen=True, slots=True)
class Match:
    procedure: Procedure
    # The goal that led to it.
    goal: Hit
    # Whether it holds more than what a run for any other task does too.
    teaches: bool


def match_procedures(db: Reader, goals: Sequence[Hit], limit: int) -> list[Match]:
    """One of each family, the most relevant first: the general one, if that says enough."""
    of_run = {hit.memory.episode_id: hit for hit in goals if hit.memory.episode_id}
    best: dict[str, Hit] = {}
    for edge in lineage.out_of(db, of_run):
        goal = of_run[edge.source_id]
        if edge.derivation is Derivation.FAILED:
            goal = goal.raised("failed_run", goal.points + points_for(_FAILED_RUN))
            goal.relevance *= _FAILED_RUN
        if edge.derived_id not in best or best[edge.derived_id].points < goal.points:
            best[edge.derived_id] = goal
    found = [each for each in procedures.get_many(db, best).values() if _steps_of(each)]
    # What other kinds of task do word for word. A placeholder stands for words that differed.
    taken = Counter(text for _, text in {(p.family, s.text) for p in found for s in p.steps})
    routine = {text for text, families in taken.items() if families > 1 and "<" not in text}

    families: dict[str, Match] = {}
    for procedure in sorted(found, key=lambda p: (best[p.id].points, p.general), reverse=True):
        first = families.get(procedure.family)
        if first is None and len(families) < limit:
            families[procedure.family] = Match(
                procedure, best[procedure.id], _teaches(procedure, routine)
            )
        elif first and not first.teaches and _teaches(procedure, routine):
            families[procedure.family] = Match(procedure, first.goal, True)
    return list(families.values())


def procedures_shown(
    db: Reader, matches: Sequence[Match], explain: bool
) -> list[RecalledProcedure]:
    views = procedure_views(db, [match.procedure for match in matches])
    return [
        RecalledProcedure.model_validate(
            dict(view, relevance=m.goal.relevance, explain=m.goal.signals if explain else None)
        )
        for view, m in zip(views, matches, strict=True)
    ]


def procedure_items(matches: Sequence[Match], briefing: Briefing) -> Iterator[Item]:
    bearing = [match.procedure for match in matches if match.goal.bears and match.teaches]
    for procedure in bearing[:_IN_CONTEXT]:
        steps = [step for step in _steps_of(procedure) if not briefing.has_told(step.text)]
        pitfalls = [
            p for p in procedure.pitfalls[-_PITFALLS_IN_CONTEXT:] if not briefing.has_told(p)
        ]
        if not (steps or pitfalls):
            continue
        goal = summarise(without_courtesies(procedure.goal), _GOAL_CHARACTERS)
        goal += "." if goal[-1:].isalnum() else ""
        parts = [f"For goals such as: {goal}" if procedure.general else goal]
        if steps:
            parts += ["Steps:", *(f"({n}) {text}" for n, text in enumerate(_in_brief(steps), 1))]
        if pitfalls:
            parts.append(f"Avoid: {'; '.join(pitfalls)}")
        label = f"worked {procedure.success_count}, failed {procedure.failure_count}"
        yield Item(procedure.id, " ".join(parts), procedure.created_at, label)


def _steps_of(procedure: Procedure) -> list[Step]:
    """A bare "Task completed" is nothing to follow."""
    return [step for step in procedure.steps if step.tool or not is_chatter(step.text)]


def _teaches(procedure: Procedure, routine: Collection[str]) -> bool:
    steps = (step.text for step in _steps_of(procedure) if step.text not in routine)
    own = {term for text in islice(steps, _STEPS_READ) for term in terms(text)}
    names_goal = not own.isdisjoint(terms(procedure.goal))
    return bool(procedure.pitfalls) or len(own) > _BARE_TERMS or names_goal


def _in_brief(steps: Sequence[Step]) -> list[str]:
    """Long steps are cut to their tools, or a budget would end before the step that matters."""
    if sum(len(step.text) for step in steps) <= _CHARACTERS_IN_FULL:
        return [step.text for step in steps]
    # Where one tool, such as a shell, does everything, its name says nothing.
    by_tool = len({step.tool for step in steps}) > 1
    texts = (step.tool if by_tool and step.tool else summarise(step.text) for step in steps)
    return [text for text, _ in groupby(texts)]
