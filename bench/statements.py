"""How well statements are compared: by the rules alone, and through each way into the product.

python -m bench.statements [SHARED_DIR] [--check] [--misses] [--crowded]
"""

import argparse
import json
import sys
from collections import Counter
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from bench.cached_embedder import CachedEmbedder
from bench.facts import records
from bench.workspace import Workspace, fresh_service
from runlore.language.statements import Relation, compare
from runlore.memory.operations import perform
from runlore.model.memory import Kind
from runlore.wire import routes
from tests.language.statement_pairs import BATCHES, Pair
from tests.services import SHARED

CONFLICTS = (Relation.SUPERSEDES, Relation.CONFLICT)
# Of the pairs that the rules relate, the share that the search for neighbours must bring together.
LEAST_MET = 0.97
NAMES = (f"w{number}" for number in count())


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
    parser.add_argument("--crowded", action="store_true", help="also append among other facts")
    options = parser.parse_args()
    if not options.shared.is_dir():
        parser.error(f"{options.shared} is missing: name the folder that holds cases/ and data/")

    own = [pair for batch in BATCHES.values() for pair in batch]
    statements = read(options.shared / "cases/statement-pairs.jsonl")
    facts = read(options.shared / "data/fact-pairs.jsonl")
    compatible = sum(pair.label == "compatible" for pair in statements)
    plan = [
        ("own pairs", own, Target(0.85, 0.02), [rules]),
        ("statement-pairs", statements, Target(0.85, 1 / compatible), [rules, *WAYS_IN]),
        ("fact-pairs", facts, Target(0.8, 0.02), [rules, appends, turns]),
    ]
    met = []
    with fresh_service(CachedEmbedder()) as service:
        for name, pairs, target, ways in plan:
            for way in ways:
                judged = [(pair, way(service, pair)) for pair in pairs]
                met.append(score(f"{name}, {way.__name__}", judged, target, options.misses))
        if options.crowded:
            met.append(crowded(service, options.shared, own + statements + facts))
    return int(options.check and not all(met))


def read(path):
    return [Pair(**json.loads(line)) for line in path.read_bytes().splitlines()]


def rules(_service, pair):
    return compare(pair.first, pair.second).relation


def appends(service, pair):
    workspace = Workspace(service, next(NAMES))
    for text in pair.texts:
        workspace.ask(routes.APPEND, content=text, type="fact")
    return stored_relation(workspace)


def runs(service, pair):
    """Each text is the session entry of a run, which is then consolidated."""
    workspace = Workspace(service, next(NAMES))
    for run, text in zip(("first", "second"), pair.texts, strict=True):
        workspace.ask(routes.APPEND, content=text, type="fact", layer="Session", runId=run)
        workspace.ask(routes.CONSOLIDATE, runId=run)
    return stored_relation(workspace)


def turns(service, pair):
    """The texts are two turns of one conversation, which is then closed."""
    workspace = Workspace(service, next(NAMES))
    said = [{"role": "user", "text": text} for text in pair.texts]
    workspace.ask(routes.INGEST, scope=f"project:{workspace.name}", session_id="chat", turns=said)
    workspace.ask(routes.CONSOLIDATE, runId="chat")
    return stored_relation(workspace)


WAYS_IN = (appends, runs, turns)


def stored_relation(workspace):
    if workspace.ask(routes.LIST_MEMORIES, status="superseded").items:
        return Relation.SUPERSEDES
    active = [m for m in workspace.ask(routes.LIST_MEMORIES).items if m.kind is Kind.FACT]
    if any(memory.conflicts for memory in active):
        return Relation.CONFLICT
    is_merged = active and all(memory.source_count > 1 for memory in active)
    return Relation.SAME if is_merged else Relation.COMPATIBLE


def label_of(relation):
    return "conflict" if relation in CONFLICTS else relation.value


def score(name, judged, target, show_misses):
    total = Counter(pair.label for pair, _ in judged)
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


def crowded(service, shared, pairs):
    """Append each related pair among real facts and look-alikes, and then forget it."""
    crowd = [fact for record in records(shared) for fact in record.facts()]
    crowd += [text for pair in pairs if pair.label == "compatible" for text in pair.texts]
    entries = [{"content": text, "type": "fact"} for text in dict.fromkeys(crowd)]
    workspace = Workspace(service, "crowd")
    for start in range(0, len(entries), 500):
        workspace.ask(routes.APPEND_BATCH, entries=entries[start : start + 500])

    expected = {pair: rules(service, pair) for pair in pairs}
    related = [pair for pair in pairs if expected[pair] is not Relation.COMPATIBLE]
    seen = {pair: relation for pair in related if (relation := relate(workspace, pair))}
    met = sum(relation is expected[pair] for pair, relation in seen.items())
    print(f"Among {len(entries):,} other texts, appends relate {met}/{len(seen)} as the rules do")
    for pair, relation in seen.items():
        if relation is not expected[pair]:
            print(f"    {expected[pair]}, stored as {relation}: {pair.first} | {pair.second}")
    return met >= LEAST_MET * len(seen) > 0


def relate(workspace, pair):
    """What two appends make of the pair; None if the crowd already says either text."""
    first, second = (workspace.ask(routes.APPEND, content=text, type="fact") for text in pair.texts)
    if first.source_count > 1 or (second.id != first.id and second.source_count > 1):
        relation = None
    elif second.id == first.id:
        relation = Relation.SAME
    elif by_id(workspace, routes.GET_MEMORY, first.id).superseded_by == second.id:
        relation = Relation.SUPERSEDES
    elif first.id in (mark.memory_id for mark in second.conflicts):
        relation = Relation.CONFLICT
    else:
        relation = Relation.COMPATIBLE
    for id in {second.id, first.id}:
        by_id(workspace, routes.FORGET, id)
    return relation


def by_id(workspace, route, id):
    return perform(workspace.service, workspace.caller, route, route.request(id=id))


if __name__ == "__main__":
    sys.exit(main())
