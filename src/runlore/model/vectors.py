"""What the embedder makes of a text."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Unit length. One dimension for one text, two for several.
Vector = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Embedding:
    """One vector for each passage of a text, in order, starting with the first passage."""

    model: str
    spans: tuple[tuple[int, int], ...]
    vectors: Vector
    # False while the worker still has later passages of a very long text to embed.
    complete: bool = True
