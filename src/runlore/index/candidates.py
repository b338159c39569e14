"""What an index is asked, and what it hands to the ranker."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from runlore.model.memory import Memory
from runlore.model.vectors import Vector

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]
Keep = Callable[[Memory], bool]

NOBODY = -1
# People tell of a day in the days that follow it.
DAYS_TO_TELL = 7
# The newest memories are always candidates: they may correct what the search finds.
NEWEST = 4
# A sitting is numbered as its session's number times this, plus its day.
DAYS_IN_ALL = 1 << 22


@dataclass(frozen=True, slots=True)
class Probe:
    terms: Sequence[str]
    vector: Vector | None
    # The first and last day of each period, as ordinals.
    periods: Sequence[tuple[int, int]]
    # How many candidates to take by vector, and as many again by words.
    depth: int
    keep: Keep


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidates:
    """Some of one shelf's memories, with all that the ranker needs to know of them."""

    # One value for each memory.
    memories: list[Memory]
    # The turns on either side of it in its session, as places in `memories`, or NOBODY.
    before: Indices
    after: Indices
    # Equal for the turns of one session on one day, and negative for what is no turn.
    sitting: Indices
    day: Indices
    traits: Indices
    # Where its passages start in the arrays below.
    first_passage: Indices

    # One value for each passage.
    spans: NDArray[np.int32]
    # Zeros for a passage that has none. No columns if the probe's vector compares with none.
    vectors: NDArray[np.float16]
    # A row for each of the probe's terms: BM25's weight of it in the passage, from 0 to 1.
    impacts: Floats

    # One value for each term: its inverse document frequency on this shelf.
    rarity: Floats
    # What all the shelf's vectors have in common: see `centre_of`.
    centre: Vector
    # How many of the shelf's memories have no vector from the model in use.
    unembedded: int


class Searchable(Protocol):
    """What recall needs of an index."""

    def speakers(self) -> Collection[str]:
        """The names that its turns were spoken under."""

    def candidates(self, probe: Probe) -> Candidates | None:
        """None if it holds nothing that the probe keeps."""
