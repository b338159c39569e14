"""How well statements are compared: by the rules alone, and by appends to a crowded workspace.

python -m bench.statements [SHARED_DIR] [--check] [--misses] [--crowded]
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from bench.cached_embedder import CachedEmbedder
from bench.facts import records
from runlore.access.callers import local_caller
from runlore.language.statements import Relation, compare
from runlore.memory.operations import perform
from runlore.memory.service import Service
from runlore.providers.embedder import Embedder
from runlore.settings import read_settings
from runlore.wire import routes
from tests.language.statement_pairs import BATCHES, Pair
from tests.services import SHARED

CONFLICTS = (Relation.SUPERSEDES, Relation.CONFLICT)
# Of the pairs that the rules relate, the share that the search for neighbours must bring together.
LEAST_MET = 0.97
COMPARISONS_A_FACT = 20


@dataclass(frozen=True)
class Target:
    found: float
    false_conflicts: float
    merged: float = 0.85


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, nargs="?", default=SHARED)
    parser.add_argument("--check", action="store_true", help="fail if a target is missed")
    parser.add_argument("--misses", action="store_true", help="print each pair that is misjudged")
    parser.add_argument("--crowded", action="store_true", help="also append them, and time it")
    options = parser.parse_args()

    own = [pair for batch in BATCHES.values() for pair in batch]
    sets = {"model-labelled": (own, Target(found=0.85, false_conflicts=0.01))}
    if options.shared.is_dir():
        statements = read(options.shared / "cases/statement-pairs.jsonl")
        facts = read(options.shared / "data/fact-pairs.jsonl")
        compatible = sum(pair.label == "compatible" for pair in statements)
        sets["statement-pairs"] = statements, Target(found=0.85, false_conflicts=1 / compatible)
        sets["fact-pairs"] = facts, Target(found=0.8, false_conflicts=0.02)
    elif options.crowded:
        parser.error(f"--crowded needs the data in {options.shared}")
    else:
        print(f"{options.shared} is missing, so only the model-labelled pairs are measured.")

    met = [score(name, pairs, target, options.misses) for name, (pairs, target) in sets.items()]
    if options.crowded:
        met.append(crowded(options.shared, [pair for pairs, _ in sets.values() for pair in pairs]))
    return int(options.check and not all(met))


def read(path):
    return [Pair(**json.loads(line)) for line in path.read_bytes().splitlines()]


def label_of(relation):
    return "conflict" if relation in CONFLICTS else relation.value


def score(name, pairs, target, show_misses):
    relations = [compare(pair.first, pair.second).relation for pair in pairs]
    judged = list(zip(pairs, relations, strict=True))
    total = Counter(pair.label for pair in pairs)
    right = Counter(pair.label for pair, relation in judged if label_of(relation) == pair.label)
    misses = [(pair, relation) for pair, relation in judged if label_of(relation) != pair.label]
    wrong = Counter(relation for _, relation in misses)
    false_conflicts = sum(wrong[relation] for relation in CONFLICTS)
    met = (
        right["conflict"] >= target.found * total["conflict"]
        and right["same"] >= target.merged * total["same"]
        and false_conflicts / total["compatible"] <= target.false_conflicts
        and not wrong[Relation.SAME]
        and not wrong[Relation.SUPERSEDES]
    )
    print(
        f"{name}: conflicts found {right['conflict']}/{total['conflict']},"
        f" rewordings merged {right['same']}/{total['same']},"
        f" false conflicts {false_conflicts}/{total['compatible']},"
        f" false merges {wrong[Relation.SAME]}, true facts hidden {wrong[Relation.SUPERSEDES]}"
        + ("" if met else "  BELOW TARGET")
    )
    for pair, relation in misses if show_misses else ():
        print(f"    {pair.label}, judged {relation}: {pair.first} | {pair.second}")
    return met


def crowded(shared, pairs):
    """Append each related pair among real facts and look-alikes, and then forget it."""
    crowd = [fact for record in records(shared) for fact in record.facts()]
    crowd += [text for pair in pairs if pair.label == "compatible" for text in pair[:2]]
    crowd = list(dict.fromkeys(crowd))
    cost(crowd)
    expected = {pair: compare(pair.first, pair.second).relation for pair in pairs}
    related = [pair for pair in pairs if expected[pair] is not Relation.COMPATIBLE]

    with tempfile.TemporaryDirectory() as data:
        service = Service.open(read_settings(data=data), embedder=CachedEmbedder())
        with closing(service):
            workspace = Workspace(service)
            for start in range(0, len(crowd), 500):
                workspace.append(*crowd[start : start + 500])
            seen = {pair: relation for pair in related if (relation := workspace.relate(pair))}
    met = sum(relation is expected[pair] for pair, relation in seen.items())
    print(f"Among {len(crowd):,} other texts, appends relate {met}/{len(seen)} as the rules do")
    for pair, relation in seen.items():
        if relation is not expected[pair]:
            print(f"    {expected[pair]}, stored as {relation}: {pair.first} | {pair.second}")
    return met >= LEAST_MET * len(seen) > 0


def cost(texts):
    """Time a new fact's comparisons with its neighbours, most of which are read anew."""
    embedder = Embedder()
    embedder.wait()
    sample = sorted(texts)
    start = time.process_time()
    for older, newer in pairwise(sample):
        compare(older, newer)
    comparing = (time.process_time() - start) / len(sample)
    start = time.process_time()
    for text in sample[::10]:
        embedder.embed([text])
    embedding = (time.process_time() - start) / len(sample[::10])
    print(
        f"Reading and comparing a text: {comparing * 1e6:.0f} µs; {COMPARISONS_A_FACT} of those take"
        f" {COMPARISONS_A_FACT * comparing / embedding:.2f} of the time of embedding one"
    )


class Workspace:
    def __init__(self, service):
        service.store.ensure_tenant("bench")
        self._service, self._caller = service, local_caller(service.store, "bench", "bench")

    def append(self, *texts):
        entries = [{"content": text, "type": "fact"} for text in texts]
        return self._call(routes.APPEND_BATCH, workspaceId="crowd", entries=entries).items

    def relate(self, pair):
        """What two appends make of the pair; None if the crowd already says either text."""
        [first], [second] = self.append(pair.first), self.append(pair.second)
        if first.source_count > 1 or (second.id != first.id and second.source_count > 1):
            relation = None
        elif second.id == first.id:
            relation = Relation.SAME
        elif self._call(routes.GET_MEMORY, id=first.id).superseded_by == second.id:
            relation = Relation.SUPERSEDES
        elif first.id in (mark.memory_id for mark in second.conflicts):
            relation = Relation.CONFLICT
        else:
            relation = Relation.COMPATIBLE
        for id in {second.id, first.id}:
            self._call(routes.FORGET, id=id)
        return relation

    def _call(self, route, **request):
        return perform(self._service, self._caller, route, route.request.parse(request))


if __name__ == "__main__":
    sys.exit(main())
