"""Searching one shelf. Each search gives the ids of memories, once for each passage, best first."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray
from pgvector import HalfVector

from runlore.model.vectors import Vector
from runlore.store.session import Reader

# Ranges of days, as ordinals, both ends included. None is every day.
Days = Sequence[tuple[int, int]] | None

_WITHIN = "AND day <@ CAST(:days AS int4multirange)"

# Every vector of the shelf is compared, as sign bits read from one narrow index. No graph is
# shared between shelves, so a large one cannot crowd out a small one's results.
_BY_VECTOR = """
    SELECT memory_id FROM (
        SELECT memory_id, place FROM search_passages
        WHERE tenant = :this_tenant AND space = :space {within}
        ORDER BY signs <~> CAST(:signs AS varbit) LIMIT :shortlist
    ) near
    ORDER BY (
        SELECT vector <#> CAST(:direction AS halfvec) FROM search_passages
        WHERE (tenant, memory_id, place, shelf) = (:this_tenant, near.memory_id, near.place, :shelf)
    ) LIMIT :count
"""
# IS NOT DISTINCT FROM can use no index, which leaves the planner only the index of lexemes.
_BY_WORDS = """
    SELECT memory_id FROM search_passages
    WHERE lexemes @@ CAST(:any AS tsquery) {within}
    AND tenant IS NOT DISTINCT FROM :this_tenant AND shelf IS NOT DISTINCT FROM :shelf
    ORDER BY ({score}) / (length + :slack) DESC, arrival DESC LIMIT :count
"""
_NEWEST = sa.text("""
    SELECT memory_id FROM search_passages
    WHERE tenant = :this_tenant AND shelf = :shelf AND place = 0 ORDER BY arrival DESC LIMIT :count
""")
_BESIDE = """(
    SELECT memory_id FROM search_passages other
    WHERE other.tenant = this.tenant AND other.thread = this.thread
    AND (other.valid_from, other.arrival) {} (this.valid_from, this.arrival)
    ORDER BY other.valid_from {order}, other.arrival {order} LIMIT 1
)"""
# OFFSET keeps the subquery whole, so that each id is looked up by the key.
_OF_MEMORIES = """
    unnest(CAST(:ids AS text[])) id, LATERAL (
        SELECT * FROM search_passages WHERE tenant = :this_tenant AND memory_id = id
        AND shelf IS NOT DISTINCT FROM :shelf ORDER BY place OFFSET 0
    ) this
"""
_LINKS = sa.text(f"""
    SELECT id, thread, {_BESIDE.format("<", order="DESC")}, {_BESIDE.format(">", order="ASC")}
    FROM {_OF_MEMORIES} WHERE thread IS NOT NULL
""")
_PASSAGES = sa.text(f"""
    SELECT id, span_start, span_end, traits, length, CAST(lexemes AS text),
        CASE WHEN space = :space THEN halfvec_send(vector) END
    FROM {_OF_MEMORIES}
""")
_LEXEME = re.compile(r"'(\w+)':(\d+)")


class Link(NamedTuple):
    thread: int
    before: str | None
    after: str | None


class Passage(NamedTuple):
    memory_id: str
    start: int
    end: int
    # Its memory's, on the first passage alone.
    traits: int | None
    length: int
    # How often it repeats each lexeme that was asked about.
    repeats: dict[str, int]
    vector: NDArray[np.float16] | None


def by_vector(
    db: Reader,
    shelf: int,
    space: int,
    vector: Vector,
    direction: Vector,
    days: Days,
    shortlist: int,
    count: int,
) -> list[str]:
    """Of the passages whose signs are nearest the vector's, those furthest in a direction."""
    found = db.run(
        _vector_query(days is not None),
        shelf=shelf,
        space=space,
        signs="".join(np.where(vector > 0, "1", "0").tolist()),
        direction=HalfVector(direction).to_text(),
        days=_ranges(days),
        shortlist=shortlist,
        count=count,
    )
    return list(found.scalars())


def by_words(
    db: Reader,
    shelf: int,
    leading: Iterable[str],
    weights: Mapping[str, float],
    slack: float,
    days: Days,
    count: int,
) -> list[str]:
    """Passages with a leading lexeme, by their lexemes' weights over their length plus slack."""
    terms: dict[str, object] = {}
    for at, (lexeme, weight) in enumerate(weights.items()):
        terms |= {f"lexeme{at}": lexeme, f"weight{at}": weight}
    found = db.run(
        _words_query(len(weights), days is not None),
        shelf=shelf,
        any=" | ".join(leading),
        slack=slack,
        days=_ranges(days),
        count=count,
        **terms,
    )
    return list(found.scalars())


def newest(db: Reader, shelf: int, count: int) -> list[str]:
    return list(db.run(_NEWEST, shelf=shelf, count=count).scalars())


def links(db: Reader, shelf: int, ids: Iterable[str]) -> dict[str, Link]:
    """The turns on either side of each of these that is a turn."""
    return {id: Link(*link) for id, *link in db.run(_LINKS, shelf=shelf, ids=list(ids))}


def passages(
    db: Reader, shelf: int, space: int | None, ids: Iterable[str], lexemes: Collection[str]
) -> list[Passage]:
    """In the order of the ids. Only vectors of the space are given."""
    rows = db.run(_PASSAGES, shelf=shelf, space=space, ids=list(ids))
    return [
        Passage(
            *(id, start, end, traits, length),
            {name: int(count) for name, count in _LEXEME.findall(held) if name in lexemes},
            HalfVector.from_binary(vector).to_numpy() if vector else None,
        )
        for id, start, end, traits, length, held, vector in rows
    ]


@cache
def _vector_query(dated: bool) -> sa.TextClause:
    return sa.text(_BY_VECTOR.format(within=_WITHIN * dated))


@cache
def _words_query(terms: int, dated: bool) -> sa.TextClause:
    score = " + ".join(
        f"CASE WHEN lexemes @@ CAST(:lexeme{at} AS tsquery) THEN :weight{at} ELSE 0 END"
        for at in range(terms)
    )
    return sa.text(_BY_WORDS.format(within=_WITHIN * dated, score=score))


def _ranges(days: Days) -> str:
    return "{" + ",".join(f"[{first},{last}]" for first, last in days or ()) + "}"
