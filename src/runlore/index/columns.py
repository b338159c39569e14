"""Arrays that grow, and picking the best of one."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from runlore.index.candidates import Floats, Indices

_Value = TypeVar("_Value", bound=np.generic)


def with_room(column: NDArray[_Value], size: int) -> NDArray[_Value]:
    """The column, or a longer copy padded with zeros."""
    if size <= len(column):
        return column
    longer = np.zeros((size + size // 2, *column.shape[1:]), column.dtype)
    longer[: len(column)] = column
    return longer


def best(scores: Floats, count: int) -> Indices:
    """The places of the highest scores, highest first."""
    if len(scores) <= count:
        return (-scores).argsort(kind="stable")
    places = scores.argpartition(-count)[-count:]
    return places[(-scores[places]).argsort(kind="stable")]


def runs(starts: Indices, lengths: Indices) -> tuple[Indices, Indices]:
    """Every `range(start, start + length)` end to end, and where each begins in the result."""
    offsets = lengths.cumsum() - lengths
    return (starts - offsets).repeat(lengths) + np.arange(lengths.sum()), offsets
