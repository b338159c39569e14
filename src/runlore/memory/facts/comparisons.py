"""Comparing facts with what is stored, with no model running inside a transaction.

A write is tried with the verdicts that are known. If it meets pairs that have none, it is rolled
back, a judge is asked, and it is tried again. So the attempt that commits has seen every rival,
even one that was written a moment before.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import TypeVar

from runlore.index.catalog import AnyShelf
from runlore.memory.facts import nearby
from runlore.memory.facts.reconcile import REASONS
from runlore.memory.facts.verdicts import PAIRS_A_REQUEST, Verdicts
from runlore.memory.service import Service
from runlore.model.memory import Memory, Status
from runlore.model.records import JobKind
from runlore.model.scopes import CONVENTIONS
from runlore.model.shelves import Group, ShelfKey
from runlore.store import jobs
from runlore.store.memories import Embeddings
from runlore.store.session import Writer, batched
from runlore.understanding.judgement import CONFLICTS, Relation

T = TypeVar("T")

# After this many, what other writers have added meanwhile is left to a job.
_ATTEMPTS = 12
# Where one workspace holds nearly all decisions, the search for others' gives up after so many.
_MOST_SKIPPED = 300
# Few enough that a job ends well within its lease.
_FACTS_A_JOB = 10


class _RollBack(Exception):
    pass


class Comparisons:
    """What one request needs in order to compare its facts."""

    def __init__(
        self,
        service: Service,
        tenant: str,
        embeddings: Embeddings,
        verdicts: Verdicts | None = None,
    ) -> None:
        self.service, self.tenant, self.embeddings = service, tenant, embeddings
        self._verdicts = verdicts or Verdicts(service.judges())
        # The scope of each memory that this attempt leaves to a job, by the memory's id.
        self.waiting: dict[str, str] = {}

    def write(self, scope: str, work: Callable[[Writer], T], *, commit: bool = True) -> T:
        """Run `work` in a transaction. It may run several times, and only the last one counts."""
        # Loading an index can take seconds, so that happens before the transaction too.
        self.shelves(scope)
        for attempt in count(1):
            self.waiting = {}
            with suppress(_RollBack), self.service.store.write(self.tenant) as tx:
                result = work(tx)
                is_last = attempt == _ATTEMPTS or not self._verdicts.can_learn_more
                if not (is_last and commit):
                    raise _RollBack
                self._queue_jobs(tx)
            if is_last:
                break
            self._verdicts.ask()
        return result

    def shelves(self, scope: str) -> list[AnyShelf]:
        """The scope's facts, and the tenant's conventions."""
        groups = ((scope, Group.FACTS), (CONVENTIONS, Group.CONVENTIONS))
        return self.service.index.shelves([ShelfKey(self.tenant, *each) for each in groups])

    def relation(self, older: Memory, newer: Memory, cosine: float, of: Memory) -> Relation | None:
        """None if no judge has said. Then `of`, which is one of the two, waits for a job."""
        if relation := self._verdicts.of(older, newer, cosine):
            return relation
        self.waiting[of.id] = of.scope
        return self._verdicts.meanwhile(older, newer)

    def elsewhere(
        self, shelf: AnyShelf, memory: Memory, keep: Callable[[Memory], bool]
    ) -> list[tuple[Memory, Relation | None]]:
        """How a memory bears on its nearest conventions, or on other workspaces' decisions."""
        passed_over = count()
        found = nearby.nearest(
            [shelf], memory, self.embeddings, lambda m: keep(m) or next(passed_over) > _MOST_SKIPPED
        )
        near = sorted((each for each in found if keep(each[0])), key=lambda each: -each[1])
        judged = nearby.worth_judging(memory, near)
        return [
            (other, self.relation(other, memory, cosine, of=memory))
            for other, cosine in near
            if other.id in judged
        ]

    def opposed(self, conventions: AnyShelf, memory: Memory) -> list[tuple[Memory, str | None]]:
        """The active conventions that it conflicts with, each with the reason."""
        found = self.elsewhere(
            conventions,
            memory,
            lambda other: other.status is Status.ACTIVE and other.id != memory.id,
        )
        return [(c, REASONS[Relation.CONFLICT]) for c, relation in found if relation in CONFLICTS]

    @property
    def warnings(self) -> list[str]:
        """What the answer says of a judge that failed, and of what was left to a job."""
        if not self.waiting:
            return self._verdicts.problems
        later = f"A job will compare {len(self.waiting):,} of the facts with their neighbours"
        if self._verdicts.has_no_judge:
            return [*self._verdicts.problems, f"{later} once the model is ready."]
        limit = f"a request compares at most {PAIRS_A_REQUEST} pairs"
        return [*self._verdicts.problems, f"{later} shortly, because {limit}."]

    def _queue_jobs(self, tx: Writer) -> None:
        by_scope = defaultdict(list)
        for id, scope in self.waiting.items():
            by_scope[scope].append(id)
        for scope, ids in by_scope.items():
            for some in batched(ids, _FACTS_A_JOB):
                jobs.enqueue(tx, JobKind.JUDGE, {"scope": scope, "memoryIds": some})
