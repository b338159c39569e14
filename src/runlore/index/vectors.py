"""The vectors of passages: scanned as sign bits, then compared exactly."""

from typing import Any

import numpy as np
import simsimd
from numpy.typing import NDArray

from runlore.index.candidates import Floats, Indices
from runlore.index.columns import best, with_room
from runlore.model.vectors import Vector


def shortlist_for(count: int) -> int:
    """Sign bits only estimate a cosine, so several times the wanted rows are compared."""
    return max(256, 6 * count)


def centre_of(total: NDArray[np.floating[Any]], count: int) -> Vector:
    """The mean of a few vectors is their subject and no background, so it is shrunk to zero."""
    return (total / (count + 30)).astype(np.float32)


def dots(some: NDArray[np.floating[Any]], stored: NDArray[np.float16]) -> Floats:
    """A row for each of `some`. NumPy is many times slower with half-precision numbers."""
    if not stored.size:
        return np.zeros((len(some), len(stored)), np.float32)
    return np.asarray(simsimd.cdist(some.astype(np.float16), stored, "dot", out_dtype="float32"))


class VectorIndex:
    def __init__(self) -> None:
        self._values = np.zeros((0, 0), np.float16)
        self._signs = np.zeros((0, 0), np.uint8)
        self._present = np.zeros(0, np.bool_)
        self._sum = np.zeros(0)
        self._count = 0
        self._size = 0

    @property
    def nbytes(self) -> int:
        return self._values.nbytes + self._signs.nbytes

    def add(self, row: int, vectors: Vector) -> None:
        """Give consecutive rows their vectors. Rows must be added in rising order."""
        if not self._size:
            self._sum = np.zeros(vectors.shape[1])
            self._values = np.zeros((0, vectors.shape[1]), np.float16)
            self._signs = np.zeros((0, (vectors.shape[1] + 7) // 8), np.uint8)
        self._size = end = row + len(vectors)
        self._values = with_room(self._values, end)
        self._signs = with_room(self._signs, end)
        self._present = with_room(self._present, end)
        self._values[row:end] = vectors
        self._signs[row:end] = np.packbits(vectors > 0, axis=1)
        self._present[row:end] = True
        self._sum += vectors.sum(axis=0)
        self._count += len(vectors)

    def take(self, start: int, end: int) -> Vector:
        """Erase some rows, and return the vectors that they had."""
        vectors = self.read(start, end)
        if len(vectors):
            self._sum -= vectors.sum(axis=0)
            self._count -= len(vectors)
            self._values[start:end] = self._signs[start:end] = self._present[start:end] = 0
        return vectors

    def read(self, start: int, end: int) -> Vector:
        return self._values[start:end][self._present[start:end]].astype(np.float32)

    def nearest(self, vector: Vector, count: int, among: Indices | None = None) -> Indices:
        """Rows, nearest first."""
        if not self._fits(vector):
            return np.zeros(0, np.intp)
        shortlist = shortlist_for(count)
        if among is not None:
            rows = among[among < self._size]
            if len(rows) > shortlist:
                rows = rows[_closest_signs(vector, self._signs.take(rows, axis=0), shortlist)]
        else:
            rows = _closest_signs(vector, self._signs[: self._size], shortlist)
        rows = rows[self._present[rows]]
        if not len(rows):
            return rows
        # Rows that are near everything would otherwise crowd out those that are near this.
        away = (vector - self.centre())[None]
        return rows[best(dots(away, self._values.take(rows, axis=0))[0], count)]

    def comparable(self, vector: Vector | None, rows: Indices) -> NDArray[np.float16]:
        """The rows' vectors: zeros where there is none, and no columns if `vector` fits none."""
        if vector is None or not self._fits(vector):
            return np.zeros((len(rows), 0), np.float16)
        values = self._values.take(rows, axis=0, mode="clip")
        values[rows >= self._size] = 0
        return values

    def centre(self) -> Vector:
        return centre_of(self._sum, self._count)

    def _fits(self, vector: Vector) -> bool:
        return self._count > 0 and len(vector) == len(self._sum)


def _closest_signs(vector: Vector, signs: NDArray[np.uint8], count: int) -> Indices:
    if len(signs) <= count:
        return np.arange(len(signs))
    wanted = np.packbits(vector > 0)[None]
    differing = simsimd.cdist(wanted, signs, "hamming", dtype="bin8", out_dtype="float32")
    return np.argpartition(np.asarray(differing)[0], count)[:count]
