"""How two statements relate."""

from dataclasses import dataclass
from enum import StrEnum


class Relation(StrEnum):
    SAME = "same"
    # A conflict over clearly the same subject and attribute: the earlier statement is hidden.
    SUPERSEDES = "supersedes"
    # A conflict that is less sure: both stay, marked.
    CONFLICT = "conflict"
    COMPATIBLE = "compatible"


@dataclass(frozen=True, slots=True)
class Verdict:
    """A relation and why. The reason holds no word of either text, as it outlives forgetting."""

    relation: Relation
    reason: str


SURE, UNSURE = Relation.SUPERSEDES, Relation.CONFLICT
