"""How two statements relate, and who can say."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol


class Relation(StrEnum):
    SAME = "same"
    # A conflict over clearly the same subject and attribute: the earlier statement is hidden.
    SUPERSEDES = "supersedes"
    # A conflict that is less sure: both stay, marked.
    CONFLICT = "conflict"
    COMPATIBLE = "compatible"


CONFLICTS = (Relation.SUPERSEDES, Relation.CONFLICT)


@dataclass(frozen=True, slots=True)
class Pair:
    """Two statements in the order in which they happened. "I" is each one's speaker."""

    older: str
    newer: str
    older_speaker: str = ""
    newer_speaker: str = ""

    @property
    def has_one_speaker(self) -> bool:
        return self.older_speaker.casefold() == self.newer_speaker.casefold()


class Judge(Protocol):
    def judge(self, pairs: Sequence[Pair]) -> list[Relation]:
        """What each pair means, before the guards. Raises `Unavailable` if it cannot say."""
