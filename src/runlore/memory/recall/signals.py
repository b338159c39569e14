"""What the ranker knows of each candidate, as numbers."""

import numpy as np

from runlore.index.candidates import Candidates, Floats
from runlore.memory.recall.query import Query


def measure(query: Query, found: Candidates) -> dict[str, Floats]:
    share = found.rarity / max(found.rarity.sum(), 1e-6)
    return {
        "meaning": np.maximum.reduceat(found.centred, found.first_passage),
        "words": np.maximum.reduceat(share @ found.impacts, found.first_passage),
    }
