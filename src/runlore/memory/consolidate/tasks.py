"""Whether two runs were for one task. Most tasks share some steps, so their goals decide."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from runlore.language.placeholders import values_in
from runlore.language.summaries import without_courtesies
from runlore.language.terms import terms
from runlore.memory.consolidate import paths
from runlore.memory.consolidate.fragments import choose_fragments
from runlore.model.episode import Episode
from runlore.model.ids import heading_id
from runlore.model.lineage import Derivation
from runlore.model.memory import Memory
from runlore.model.vectors import Vector
from runlore.store import episodes, lineage, vectors
from runlore.store.memories import Embeddings
from runlore.store.session import Reader

# A cosine that nine in ten pairs of goals of one kind reach, and few others.
_SAME_KIND = 0.3
# A step that is this near to two goals is their subject, as "refund_order" is and "make test" not.
_ABOUT = 0.2
# With no vectors, the share of their terms that two goals of one kind have in common.
_SHARED_TERMS = 0.25
_RUNS_READ = 8
_STEPS_READ = 50


@dataclass(frozen=True, slots=True)
class Goal:
    text: str
    vector: Vector | None


class Task:
    """What a run was for, to be compared with the goals of earlier runs."""

    def __init__(self, episode: Episode, events: Sequence[Memory], embeddings: Embeddings) -> None:
        self.path = paths.path_of(events)
        self.goal = episode.goal or ""
        embedding = embeddings.get(self.goal)
        self._model = embedding.model if embedding else None
        self._vector = embedding.vectors[0] if embedding else None
        taken = [step for step in paths.steps_of(events) if paths.identity(step) in self.path]
        embedded = (embeddings.get(text) for text, _ in choose_fragments(taken, _STEPS_READ)[0])
        self._steps = [each.vectors[0] for each in embedded if each]

    def goals_of(self, db: Reader, procedure_ids: Iterable[str]) -> dict[str, list[Goal]]:
        """Those of each procedure's latest successful runs. A run may have had none."""
        runs = defaultdict(list)
        for edge in lineage.into(db, procedure_ids):
            if edge.derivation is Derivation.SUCCEEDED:
                runs[edge.derived_id].append(edge.source_id)
        read = episodes.get_many(db, (id for ids in runs.values() for id in ids[-_RUNS_READ:]))
        embedded = vectors.read(db, map(heading_id, read), self._model) if self._model else {}
        goals = {}
        for id, episode in read.items():
            embedding = embedded.get(heading_id(id))
            if episode.goal:
                goals[id] = Goal(episode.goal, embedding.vectors[0] if embedding else None)
        found = {id: [goals[run] for run in ids if run in goals] for id, ids in runs.items()}
        return defaultdict(list, found)

    def kinship(self, other: Goal) -> float:
        """At least 1 if the goals are of one kind, and more the nearer they are."""
        if self._vector is None or other.vector is None:
            ours, theirs = set(terms(self.goal)), set(terms(other.text))
            return len(ours & theirs) / (len(ours | theirs) or 1) / _SHARED_TERMS
        both = np.array([self._vector, other.vector])
        by_step = max((float((both @ step).min()) for step in self._steps), default=0.0)
        return max(float(self._vector @ other.vector) / _SAME_KIND, min(by_step / _ABOUT, 1.0))

    def is_same(self, other: Goal) -> bool:
        """Whether it is this very task. Vectors hardly tell "the north report" from the south's."""
        ours, theirs = (set(terms(without_courtesies(text))) for text in (self.goal, other.text))
        return (ours <= theirs or theirs <= ours) and values_in(self.goal) == values_in(other.text)
