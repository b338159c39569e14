"""One tenant's view of the store, for reading or for one transaction."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

T = TypeVar("T")

# Every statement names the tenant through this parameter, which `Reader.run` fills.
TENANT: sa.BindParameter[str] = sa.bindparam("this_tenant")
IDS: sa.BindParameter[Sequence[str]] = sa.bindparam("ids", expanding=True)

_IDS_AT_ONCE = 500
ARRIVALS_IN_A_WRITE = 1 << 22


def batched(items: Iterable[T], size: int = _IDS_AT_ONCE) -> Iterator[list[T]]:
    listed = list(items)
    return (listed[start : start + size] for start in range(0, len(listed), size))


@cache
def _upsert(table: sa.Table, dialect: str) -> sa.Insert:
    insert = sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
    others = {c.name: insert.excluded[c.name] for c in table.columns if not c.primary_key}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=others)


@dataclass
class Reader:
    connection: sa.Connection
    tenant: str

    def run(self, statement: sa.Executable, **parameters: Any) -> sa.CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement, {"this_tenant": self.tenant, **parameters})

    def run_for(self, ids: Iterable[str], statement: sa.Executable, **more: Any) -> list[Any]:
        """Run a statement that uses `IDS`, in as many parts as the database needs."""
        rows: list[Any] = []
        for part in batched(dict.fromkeys(ids)):
            result = self.run(statement, ids=part, **more)
            rows += result.all() if result.returns_rows else ()
        return rows


@dataclass
class Writer(Reader):
    """A transaction that holds its tenant's write lock."""

    now: datetime
    sequence: int
    # The scopes whose memories changed, which indexes follow.
    touched: set[str] = field(default_factory=set)
    _arrivals: int = 0

    def arrival(self) -> int:
        """A number greater than any that this tenant was given before."""
        self._arrivals += 1
        return self.sequence * ARRIVALS_IN_A_WRITE + self._arrivals

    def put(self, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Insert rows of this tenant, replacing any with the same key."""
        if rows:
            statement = _upsert(table, self.connection.dialect.name)
            self.connection.execute(statement, [{**row, "tenant": self.tenant} for row in rows])
