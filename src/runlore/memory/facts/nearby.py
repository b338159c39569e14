"""Which memories a fact is compared with. A judge costs far more than a search, so they are few."""

from collections.abc import Collection, Iterable, Sequence

from runlore.index.candidates import Keep
from runlore.index.catalog import AnyShelf
from runlore.model.memory import Memory, Status
from runlore.store.memories import Embeddings
from runlore.understanding.phrasing import LONGEST_STATEMENT

MOST_PAIRS = 8
_LEAST_PAIRS = 2
# A judge's cost grows with length, so a long fact has fewer pairs than a short one.
_CHARACTERS_A_FACT = 800
# The least cosine for a pair whose shorter text has up to so many characters. A change of mind
# can share no word with a short statement, while two long texts about one thing share many.
_LEAST_COSINES = ((35, 0.13), (55, 0.2), (80, 0.32), (120, 0.45), (float("inf"), 0.6))

Near = tuple[Memory, float]


def nearest(
    shelves: Iterable[AnyShelf], fact: Memory, embeddings: Embeddings, keep: Keep
) -> list[Near]:
    """What stands comes first, so that history never crowds out the current rival."""
    embedding = embeddings.get(fact.content)
    vector = embedding.vectors[0] if embedding else None
    found = [
        (memory, cosine)
        for shelf in shelves
        if len(shelf)
        for memory, cosine in shelf.neighbours(fact.content, vector, MOST_PAIRS, keep)
        # A cosine of 0 stands for a vector that is yet to be made.
        if not cosine or cosine >= _least_cosine(min(len(memory.content), len(fact.content)))
    ]
    return sorted(found, key=lambda near: (near[0].status is not Status.ACTIVE, -near[1]))


def worth_judging(fact: Memory, near: Sequence[Near], skipped: Collection[str] = ()) -> set[str]:
    """The ids of the first few."""
    chosen: set[str] = set()
    left = _CHARACTERS_A_FACT
    for memory, _ in near:
        if memory.id not in skipped:
            left -= sum(min(len(each.content), LONGEST_STATEMENT) for each in (memory, fact))
            if len(chosen) == MOST_PAIRS or (left < 0 and len(chosen) >= _LEAST_PAIRS):
                break
            chosen.add(memory.id)
    return chosen


def _least_cosine(characters: int) -> float:
    return next(cosine for longest, cosine in _LEAST_COSINES if characters <= longest)
