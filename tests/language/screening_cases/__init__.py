"""Model-written, model-labelled texts, one a line under its `[label]`, with Python's escapes."""

from pathlib import Path
from typing import NamedTuple

LABELS = ("[quarantined]", "[active]")


class Case(NamedTuple):
    text: str
    label: str


def read_cases(path):
    cases = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line in LABELS:
            label = line.strip("[]")
        else:
            cases.append(Case(line.encode("raw_unicode_escape").decode("unicode_escape"), label))
    return cases


BATCHES = {path.stem: read_cases(path) for path in sorted(Path(__file__).parent.glob("*.txt"))}
