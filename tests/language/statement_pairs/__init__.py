"""Model-written, model-labelled pairs. A line is `older | newer`, under its `[label]`."""

from pathlib import Path
from typing import NamedTuple


class Pair(NamedTuple):
    first: str
    second: str
    label: str

    @property
    def texts(self):
        return self.first, self.second


def read_pairs(path):
    pairs = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        else:
            pairs.append(Pair(*line.split(" | "), label))
    return pairs


BATCHES = {path.stem: read_pairs(path) for path in sorted(Path(__file__).parent.glob("*.txt"))}
