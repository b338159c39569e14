"""The judge that asks the configured LLM."""

from collections.abc import Sequence

from runlore.model.errors import Unavailable
from runlore.providers.llm import LLM, LLMFailure
from runlore.understanding.judgement import Pair, Relation
from runlore.understanding.phrasing import phrase

_RELATIONS = {
    "same": Relation.SAME,
    "conflict": Relation.SUPERSEDES,
    "unsure": Relation.CONFLICT,
    "compatible": Relation.COMPATIBLE,
}


class LLMJudge:
    def __init__(self, llm: LLM) -> None:
        self._llm = llm

    def judge(self, pairs: Sequence[Pair]) -> list[Relation]:
        try:
            return [_RELATIONS[answer] for answer in self._llm.judge(list(map(phrase, pairs)))]
        except LLMFailure as failure:
            raise Unavailable(f"The LLM failed to compare the facts: {failure}.") from None
