"""Each shelf's statistics: its size, speakers and mean vector, and how common each term is."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from runlore.store.search.schema import NO_SPACE, tallies
from runlore.store.session import TENANT, Reader, Writer

_SUM = np.dtype("<f8")
_OF_SHELF = (tallies.c.tenant == TENANT) & (tallies.c.shelf == sa.bindparam("shelf"))
_READ = tallies.select().where(_OF_SHELF)
_DELETE = tallies.delete().where(_OF_SHELF, tallies.c.space == sa.bindparam("space"))
_HOLDING = sa.text("""
    SELECT (SELECT passages FROM search_lexemes WHERE tenant = :this_tenant AND lexeme = wanted)
    FROM unnest(CAST(:lexemes AS text[])) wanted
""")
_COUNT = sa.text("""
    WITH counted AS (
        INSERT INTO search_lexemes AS known (tenant, lexeme, passages)
        SELECT :this_tenant, * FROM unnest(CAST(:lexemes AS text[]), CAST(:changes AS integer[]))
        ON CONFLICT (tenant, lexeme) DO UPDATE SET passages = known.passages + excluded.passages
        RETURNING lexeme, passages
    )
    SELECT lexeme FROM counted WHERE passages = 0
""")
_DROP = sa.text("DELETE FROM search_lexemes WHERE tenant = :this_tenant AND lexeme = ANY(:lexemes)")


@dataclass
class Tally:
    memories: int = 0
    passages: int = 0
    speakers: Counter[str] = field(default_factory=Counter)
    vector_sum: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))

    def add(self, other: "Tally", sign: int = 1) -> None:
        self.memories += sign * other.memories
        self.passages += sign * other.passages
        self.speakers.update({name: sign * count for name, count in other.speakers.items()})
        self.vector_sum = sign * other.vector_sum + (self.vector_sum if len(self.vector_sum) else 0)


def read(db: Reader, shelf: int) -> dict[int, Tally]:
    """By space."""
    return {
        row.space: Tally(
            row.memories, row.passages, Counter(row.speakers), np.frombuffer(row.vector_sum, _SUM)
        )
        for row in db.run(_READ, shelf=shelf)
    }


def holding(db: Reader, lexemes: Sequence[str]) -> list[int]:
    """How many passages hold each."""
    return [count or 0 for count in db.run(_HOLDING, lexemes=list(lexemes)).scalars()]


class Changes:
    """What some passages add to the statistics or take from them. Most edits cancel out."""

    def __init__(self) -> None:
        self._lexemes: Counter[str] = Counter()
        self._shelves: defaultdict[int, defaultdict[int, Tally]] = defaultdict(
            lambda: defaultdict(Tally)
        )

    def count(
        self,
        sign: int,
        shelf: int,
        space: int | None,
        place: int,
        speaker: str | None,
        lexemes: Iterable[str],
        vector: NDArray[np.float16] | None,
    ) -> None:
        self._lexemes.update(dict.fromkeys(lexemes, sign))
        values = np.zeros(0) if vector is None else vector.astype(np.float64)
        one = Tally(int(place == 0), 1, Counter([speaker] if speaker else []), values)
        self._shelves[shelf][space or NO_SPACE].add(one, sign)

    def save(self, tx: Writer) -> None:
        changed = {lexeme: change for lexeme, change in self._lexemes.items() if change}
        if changed:
            unused = tx.run(_COUNT, lexemes=list(changed), changes=list(changed.values()))
            if gone := unused.scalars().all():
                tx.run(_DROP, lexemes=gone)
        for shelf, spaces in self._shelves.items():
            stored = read(tx, shelf)
            for space, change in spaces.items():
                tally = stored.get(space, Tally())
                tally.add(change)
                _save(tx, shelf, space, tally)


def _save(tx: Writer, shelf: int, space: int, tally: Tally) -> None:
    if not tally.passages:
        tx.run(_DELETE, shelf=shelf, space=space)
        return
    row = {
        "shelf": shelf,
        "space": space,
        "memories": tally.memories,
        "passages": tally.passages,
        "speakers": +tally.speakers,
        "vector_sum": tally.vector_sum.astype(_SUM).tobytes(),
    }
    tx.put(tallies, [row])
