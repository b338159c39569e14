"""The judge that runs on this machine."""

from collections.abc import Sequence

import numpy as np

from runlore.model.vectors import Vector
from runlore.providers.encoder import MOST_TOKENS
from runlore.understanding.backbone import SEPARATOR, START, Backbone
from runlore.understanding.guards import differ_in_value, only_difference
from runlore.understanding.judgement import Pair, Relation
from runlore.understanding.phrasing import phrase

_TOKENS_A_SIDE = (MOST_TOKENS - 3) // 2
_TOKENS_OF_A_RARE_WORD = 3


class LocalJudge:
    def __init__(self, backbone: Backbone, patience: float | None = None) -> None:
        """`patience` is how many seconds it waits for the model to load."""
        self._backbone, self._patience = backbone, patience

    def judge(self, pairs: Sequence[Pair]) -> list[Relation]:
        return list(map(self._relation, self.chances(pairs)))

    def chances(self, pairs: Sequence[Pair]) -> list[Vector]:
        """The probabilities of same, compatible and conflict."""
        if not pairs:
            return []
        self._backbone.require(self._patience)
        sides = [list(map(self._backbone.tokens, phrase(pair))) for pair in pairs]
        texts = [
            [START, *older[:_TOKENS_A_SIDE], SEPARATOR, *newer[:_TOKENS_A_SIDE], SEPARATOR]
            for older, newer in sides
        ]
        answers = self._backbone.predict("judge", texts)
        chances = []
        for pair, both, [row] in zip(pairs, sides, answers, strict=True):
            row = self._corrected(pair, row)
            # Of a text that was cut short, it cannot be sure.
            chances.append(row.clip(max=0.5) if max(map(len, both)) > _TOKENS_A_SIDE else row)
        return chances

    def _corrected(self, pair: Pair, chances: Vector) -> Vector:
        """The model is poor at sums and at rare names, and takes two that look alike for one."""
        same, compatible, conflict = chances
        at, one, other = only_difference(pair) or (0, "", "")
        is_name = max(len(self._backbone.tokens(w)) for w in (one, other)) >= _TOKENS_OF_A_RARE_WORD
        # The first word is taken for the subject, and a later one for a value.
        if is_name and at == 0:
            return np.array([0, same + compatible, conflict], np.float32)
        if is_name or differ_in_value(pair):
            return np.array([0, compatible, same + conflict], np.float32)
        return chances

    def _relation(self, chances: Vector) -> Relation:
        same, _, conflict = chances
        thresholds = self._backbone.thresholds
        if same >= thresholds["merge"]:
            return Relation.SAME
        if conflict >= thresholds["retire"]:
            return Relation.SUPERSEDES
        return Relation.CONFLICT if conflict >= thresholds["mark"] else Relation.COMPATIBLE
