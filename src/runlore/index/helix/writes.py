"""Changing the graph, one place and one transaction at a time."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import asdict, replace
from typing import Any

from helixdb import (
    BindingProjection,
    Expr,
    IndexSpec,
    Predicate,
    VectorDistanceMetric,
    g,
    write_batch,
)

from runlore.index.helix.errors import HelixUnavailable, TransactionConflict
from runlore.index.helix.graph import Change, Held, Label, Mark, Place, Relation, vector_property
from runlore.index.helix.requests import Engine, Request, read, read_mark, whole_numbers, with_keys
from runlore.index.helix.statements import batch_of
from runlore.language.terms import terms

_CONFLICT_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2)
_INDEX_WAIT_SECONDS = 10
_CLEARED_AT_ONCE = 32

_OWN = (Label.MEMORY, Label.ENTITY, Label.EPISODE)
_INDEXES = (
    *(IndexSpec.node_unique_equality(label.value, "key") for label in (*_OWN, Label.MARK)),
    *(IndexSpec.node_equality(label.value, "scope") for label in _OWN),
    # Its analyser does not stem, so it is given the terms that active recall uses.
    IndexSpec.node_text(Label.PASSAGE.value, "terms", "scope"),
)

Rows = list[dict[str, Any]]


class GraphWriter:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._indexed: set[int] = set()

    def sequences(self) -> dict[Place, int]:
        """Every place in the graph, with the sequence that it has been carried to."""
        marks = g().n_with_label(Label.MARK.value).values(["tenant", "name", "sequence"])
        rows = read(self._engine, None, {"marks": marks}, for_writer=True)["marks"]
        return {Place(row["tenant"], row["name"]): row["sequence"] for row in rows}

    def mark(self, place: Place) -> Mark:
        return read_mark(self._engine, place, for_writer=True)

    def held(self, place: Place, ids: Collection[str]) -> dict[str, Held]:
        if not ids:
            return {}
        memories = with_keys(Label.MEMORY, map(place.key, ids))
        pair = [
            BindingProjection.binding("m", "id", "id"),
            BindingProjection.current("name", "name"),
        ]
        traversals = {
            "memories": memories.values(["id", "version", "passages"]),
            "mentions": memories.bind("m").out(Relation.MENTIONS.value).project_bindings(pair),
        }
        rows = read(self._engine, place, traversals, for_writer=True)
        names = defaultdict(list)
        for row in rows["mentions"]:
            names[row["id"]].append(row["name"])
        return {
            r["id"]: Held(r["version"], r["passages"], names[r["id"]]) for r in rows["memories"]
        }

    def apply(self, place: Place, seen: Mark, reached: Mark, change: Change) -> Mark:
        """Make the change and move the mark, or do neither if the mark is no longer `seen`."""
        if not seen.step:
            # This may be a new database, behind the address of the old one.
            self._indexed.clear()
        lengths = {len(p.vector) for p in change.passages if p.vector is not None}
        for dimensions in {0, *lengths} - self._indexed:
            self._build_indexes(place, dimensions)
            self._indexed.add(dimensions)
        dimensions = max(lengths, default=seen.dimensions)
        reached = replace(reached, step=seen.step + 1, dimensions=dimensions)
        steps = {name: rows for name, rows in _rows(place, change).items() if rows}
        parameters = {
            "scope": place.stamp,
            "mark": place.key(),
            "tenant": place.tenant,
            "scope_name": place.scope,
            "seen_step": seen.step,
            **asdict(reached),
        }
        self._write(Request(True, batch_of(tuple(steps)), parameters | steps, place))
        return reached

    def clear(self, place: Place) -> Mark:
        """Drop all of a place. Its mark goes back first, so an interruption loses nothing."""
        ours = Predicate.eq("scope", Expr.param("scope"))
        some = {
            label.value: g()
            .n_with_label_where(label.value, ours)
            .limit(_CLEARED_AT_ONCE)
            .values(["name" if label is Label.ENTITY else "id"])
            for label in _OWN
        }
        mark = self.mark(place)
        while True:
            left = read(self._engine, place, some, {"scope": place.stamp}, for_writer=True)
            change = Change(
                gone_memories=[row["id"] for row in left[Label.MEMORY]],
                gone_episodes=[row["id"] for row in left[Label.EPISODE]],
                unmentioned={row["name"] for row in left[Label.ENTITY]},
            )
            mark = self.apply(place, mark, Mark(), change)
            if not any(left.values()):
                return mark

    def _build_indexes(self, place: Place, dimensions: int) -> None:
        """The index for vectors of this length or, for 0, all the others."""
        specs = [_vector_index(dimensions)] if dimensions else _INDEXES
        names = [f"index_{number}" for number in range(len(specs))]
        batch = write_batch()
        for name, spec in zip(names, specs, strict=True):
            batch = batch.var_as(name, g().create_index_if_not_exists(spec))
        request = Request(True, batch.returning(names).to_json_string(), {}, place, names)
        deadline = time.monotonic() + _INDEX_WAIT_SECONDS
        while any(receipt["kind"] != "already_active" for receipt in self._write(request).values()):
            if time.monotonic() > deadline:
                raise HelixUnavailable("HelixDB is still building its indexes.")
            time.sleep(0.05)

    def _write(self, request: Request) -> dict[str, Any]:
        for pause in _CONFLICT_PAUSES:
            try:
                return self._engine.run(request)
            except TransactionConflict:
                time.sleep(pause)
        return self._engine.run(request)


def _vector_index(dimensions: int) -> IndexSpec:
    name, cosine = vector_property(dimensions), VectorDistanceMetric.COSINE
    return IndexSpec.node_vector(Label.PASSAGE.value, name, dimensions, cosine, "scope")


def _rows(place: Place, change: Change) -> dict[str, Rows]:
    """The rows of each step, in the order in which the steps must run."""

    def keyed(names: Iterable[str]) -> Rows:
        return [{"key": place.key(name)} for name in names]

    entities = {far for relation, _, far in change.edges if relation is Relation.MENTIONS}
    steps: defaultdict[str, Rows] = defaultdict(list)
    steps["gone_memories"] = keyed(change.gone_memories)
    steps["gone_episodes"] = keyed(change.gone_episodes)
    steps["reworded"] = keyed(change.reworded)
    steps["memories"] = [
        {
            "key": place.key(memory.id),
            "id": memory.id,
            "kind": memory.kind,
            "status": memory.status,
            "version": held.version,
            "passages": held.passages,
        }
        for memory, held in change.memories
    ]
    for passage in change.passages:
        row = {
            "key": place.key(passage.memory_id),
            "id": passage.memory_id,
            "start": passage.start,
            "text": passage.text,
            "terms": " ".join(terms(passage.text)),
        }
        # The index refuses a vector of zeros, which has no cosine.
        if passage.vector is None or not passage.vector.any():
            steps["unembedded"].append(row)
        else:
            vector = whole_numbers(passage.vector)
            steps[vector_property(len(vector))].append(row | {"vector": vector})
    steps["entities"] = [{"key": place.key(name), "name": name} for name in sorted(entities)]
    steps["episodes"] = [
        {"key": place.key(e.id), "id": e.id, "outcome": e.outcome, "score": e.score}
        for e in change.episodes.values()
    ]
    for relation, near, far in sorted(change.edges):
        steps[relation.value].append({"near": place.key(near), "far": place.key(far)})
    steps["unmentioned"] = keyed(change.unmentioned - entities)
    return steps
