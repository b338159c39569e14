"""What the embedded engine and a remote one have in common: requests."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Protocol

import numpy as np
from helixdb import Predicate, Traversal, g, read_batch

from runlore.index.helix.graph import Label, Mark, Place
from runlore.model.vectors import Vector


@dataclass(frozen=True, slots=True)
class Request:
    """The SDK's own request checks each number of each vector in Python, holding the GIL."""

    writes: bool
    # A batch of the SDK's, as JSON. Users' text is never in it, only in the parameters.
    batch: str
    parameters: Mapping[str, Any]
    place: Place | None
    returns: Sequence[str] = ()
    # Set on a read that a write depends on, which a lagging replica must not answer.
    for_writer: bool = False

    def to_json_bytes(self) -> bytes:
        kind = "write" if self.writes else "read"
        parameters = json.dumps(self.parameters, ensure_ascii=False, separators=(",", ":"))
        query = f'{{"{kind}":{self.batch}}}'
        return f'{{"request_type":"{kind}","query":{query},"parameters":{parameters}}}'.encode()


class Engine(Protocol):
    def run(self, request: Request) -> dict[str, Any]:
        """The variables that the batch returns. Raises `HelixUnavailable`."""

    def close(self) -> None: ...


def read(
    engine: Engine,
    place: Place | None,
    traversals: Mapping[str, Traversal],
    parameters: Mapping[str, Any] | None = None,
    *,
    for_writer: bool = False,
) -> dict[str, list[dict[str, Any]]]:
    """The rows of each traversal, from one snapshot."""
    if not traversals:
        return {}
    batch = read_batch()
    for name, traversal in traversals.items():
        batch = batch.var_as(name, traversal)
    names = list(traversals)
    text = batch.returning(names).to_json_string()
    answer = engine.run(Request(False, text, parameters or {}, place, names, for_writer))
    return {name: answer[name] or [] for name in names}


def read_mark(engine: Engine, place: Place, *, for_writer: bool = False) -> Mark:
    mark = with_keys(Label.MARK, [place.key()]).values([field.name for field in fields(Mark)])
    rows = read(engine, place, {"mark": mark}, for_writer=for_writer)["mark"]
    return Mark(**rows[0]) if rows else Mark()


def with_keys(label: Label, keys: Iterable[str]) -> Traversal:
    """Keys are hashes, and go in as literals: a list that is a parameter scans the label."""
    return g().n_with_label_where(label.value, Predicate.is_in("key", list(keys)))


def whole_numbers(vector: Vector) -> list[int]:
    """A cosine ignores scale, and these take a fifth of the JSON that floats would."""
    return list(np.rint(vector * 1000).astype(int).tolist())
