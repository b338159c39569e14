"""An inverted index of passages, for BM25."""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from runlore.index.candidates import Floats, Indices

_SATURATION = 1.2
_LENGTH_MATTERS = 0.4
# Passages have a bounded size, so a fixed length serves as the average. A term's weight in a
# passage then never changes, and is stored in the low byte of its posting.
_USUAL_TERMS = 20
_BYTES_A_TERM = 220


def impact(repeats: int, length: int) -> float:
    """BM25's weight, from 0 to 1, of a term that a passage of `length` terms repeats."""
    stretch = 1 - _LENGTH_MATTERS + _LENGTH_MATTERS * length / _USUAL_TERMS
    return repeats / (repeats + _SATURATION * stretch)


def rarity(holding: Indices, total: int) -> Floats:
    """The inverse document frequency of terms, from how many passages hold each."""
    return np.log1p((total - holding + 0.5) / (holding + 0.5)).astype(np.float32)


@dataclass(frozen=True, slots=True)
class Matches:
    """Each occurrence of some terms: which term, in which row, and with what weight."""

    term: Indices
    row: Indices
    impact: Floats
    rarity: Floats

    def scores(self, size: int) -> tuple[Indices, Floats]:
        """The rows that match, and the BM25 score of each."""
        weights = self.impact * self.rarity[self.term]
        if 16 * len(self.row) < size:
            rows, places = np.unique(self.row, return_inverse=True)
            return rows, np.bincount(places, weights).astype(np.float32)
        totals = np.bincount(self.row, weights).astype(np.float32)
        rows = (totals > 0).nonzero()[0]
        return rows, totals[rows]

    def table(self, rows: Indices, size: int) -> Floats:
        """The weight of each term in each of some rows."""
        column = np.zeros(size, np.int32)
        column[rows] = np.arange(1, len(rows) + 1)
        table = np.zeros((len(self.rarity), len(rows) + 1), np.float32)
        table[self.term, column[self.row]] = self.impact
        return table[:, 1:]


class WordIndex:
    def __init__(self) -> None:
        self._postings: dict[str, array[int]] = {}
        self._passages = 0
        self._entries = 0

    @property
    def nbytes(self) -> int:
        return _BYTES_A_TERM * len(self._postings) + 5 * self._entries

    def add(self, row: int, terms: Sequence[str]) -> None:
        """Rows must be added in rising order."""
        counts = Counter(terms)
        entry = {n: row << 8 | round(255 * impact(n, len(terms))) for n in set(counts.values())}
        for term, repeats in counts.items():
            if (postings := self._postings.get(term)) is None:
                postings = self._postings[term] = array("I")
            postings.append(entry[repeats])
        self._passages += 1
        self._entries += len(counts)

    def remove(self, row: int, terms: Iterable[str]) -> None:
        for term in set(terms):
            postings = self._postings[term]
            del postings[bisect_left(postings, row << 8)]
            self._entries -= 1
            if not postings:
                del self._postings[term]
        self._passages -= 1

    def rarest(self, terms: Iterable[str], budget: int) -> list[str]:
        """The rarest of the terms, for as long as their postings together fit the budget."""
        known = sorted((len(self._postings[t]), t) for t in set(terms) if t in self._postings)
        return [term for count, term in known if (budget := budget - count) >= 0]

    def matches(self, terms: Sequence[str]) -> Matches:
        lists = [self._postings.get(term, b"") for term in terms]
        holding = np.array([len(postings) for postings in lists], np.intp)
        entries = np.frombuffer(b"".join(lists), np.uint32)
        return Matches(
            term=np.arange(len(terms)).repeat(holding),
            row=(entries >> 8).astype(np.intp),
            impact=entries.astype(np.uint8) * np.float32(1 / 255),
            rarity=rarity(holding, self._passages),
        )
