"""The judges' answers for one request, and the pairs that it still has to ask about."""

from collections.abc import Sequence
from heapq import nlargest

from runlore.memory.facts import reconcile
from runlore.model.errors import Unavailable
from runlore.model.memory import Memory
from runlore.understanding import guards
from runlore.understanding.exact_judge import ExactJudge
from runlore.understanding.judgement import Judge, Pair, Relation

# Enough for any single fact's neighbours, conventions and decisions in other workspaces.
PAIRS_A_REQUEST = 100


class Verdicts:
    def __init__(self, judges: Sequence[Judge], most_pairs: int = PAIRS_A_REQUEST) -> None:
        """Each of `judges` stands in for the one before it."""
        self._judges = list(judges)
        self._left = most_pairs
        self._known: dict[Pair, Relation] = {}
        # Each with the cosine of its two texts.
        self._missing: dict[Pair, float] = {}
        # Why a judge could not answer.
        self.problems: list[str] = []

    @property
    def has_no_judge(self) -> bool:
        return not self._judges

    @property
    def can_learn_more(self) -> bool:
        return bool(self._missing and self._left and self._judges)

    def of(self, older: Memory, newer: Memory, cosine: float) -> Relation | None:
        """It calls no model. A pair that none has judged gives None, and is noted for `ask`."""
        pair = reconcile.pair_of(older, newer)
        relation = self._known.get(pair) or guards.obvious(pair)
        if relation is None:
            self._missing[pair] = cosine
            return None
        return reconcile.allowed(relation, older, newer)

    def meanwhile(self, older: Memory, newer: Memory) -> Relation | None:
        """With no judge, the exact one marks what it can until a model is back."""
        if self._judges:
            return None
        [relation] = ExactJudge().judge([reconcile.pair_of(older, newer)])
        return relation if relation is Relation.CONFLICT else None

    def ask(self) -> None:
        """Judge the nearest of the noted pairs, up to the limit. Never call it in a transaction."""
        pairs = nlargest(self._left, self._missing, key=self._missing.__getitem__)
        self._missing.clear()
        while pairs and self._judges:
            try:
                relations = self._judges[0].judge(pairs)
            except Unavailable as error:
                self.problems.append(error.message)
                del self._judges[0]
                continue
            self._known.update(zip(pairs, map(guards.guarded, pairs, relations), strict=True))
            self._left -= len(pairs)
            return
