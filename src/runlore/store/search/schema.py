"""The search tables, and the names by which they know shelves and terms.

All here is derived from memories and their vectors. A release that changes how a text's terms
or traits are read derives it again in a migration.
"""

from hashlib import blake2b

import sqlalchemy as sa
from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import JSON, BigInteger, Index, Integer, LargeBinary
from sqlalchemy.dialects.postgresql import BIT, TSVECTOR

from runlore.model.ids import digest
from runlore.model.shelves import ShelfKey
from runlore.store.schema import key, optional, required
from runlore.store.types import Instant

metadata = sa.MetaData()

# The space of passages that have no vector yet.
NO_SPACE = 0

# Each index but the key is partial, so that a query can use only the one that was made for it,
# however stale the planner's statistics are.
passages = sa.Table(
    "search_passages",
    metadata,
    key("tenant"),
    key("memory_id"),
    key("place", Integer),
    key("shelf", BigInteger),
    required("span_start", Integer),
    required("span_end", Integer),
    required("arrival", BigInteger),
    required("valid_from", Instant),
    required("day", Integer),
    # These three are set on a memory's first passage alone.
    optional("traits", BigInteger),
    optional("thread", BigInteger),
    optional("speaker"),
    # How many terms it has. A lexeme's one position is how often the passage repeats it.
    required("length", Integer),
    required("lexemes", TSVECTOR),
    optional("space", BigInteger),
    optional("vector", HALFVEC),
    sa.Column("signs", BIT(varying=True), sa.Computed("binary_quantize(vector)", persisted=True)),
    Index(
        "search_passages_by_lexeme",
        "lexemes",
        postgresql_using="gin",
        # Every search would have to read a list of pending entries.
        postgresql_with={"fastupdate": "off"},
    ),
    Index(
        "search_passages_by_space",
        *("tenant", "space"),
        postgresql_include=["day", "place", "memory_id", "signs"],
        postgresql_where=sa.text("space IS NOT NULL"),
    ),
    Index(
        "search_passages_by_thread",
        *("tenant", "thread", "valid_from", "arrival"),
        postgresql_include=["memory_id"],
        postgresql_where=sa.text("thread IS NOT NULL"),
    ),
    Index(
        "search_passages_by_arrival",
        *("tenant", "shelf", "arrival"),
        postgresql_where=sa.text("place = 0"),
    ),
)

# How many of its shelf's passages hold each lexeme.
lexemes = sa.Table(
    "search_lexemes", metadata, key("tenant"), key("lexeme"), required("passages", Integer)
)

# What a shelf holds in each space of vectors.
tallies = sa.Table(
    "search_tallies",
    metadata,
    key("tenant"),
    key("shelf", BigInteger),
    key("space", BigInteger),
    required("memories", BigInteger),
    required("passages", BigInteger),
    required("speakers", JSON),
    # Little-endian float64, in which float16 values add up exactly: a removal leaves no trace.
    required("vector_sum", LargeBinary),
)


def number(*parts: str | None) -> int:
    """A name as a number that fits a `bigint`, which keeps the indexes narrow."""
    return int(digest(*parts)[:16], 16) - (1 << 63)


def shelf_number(key: ShelfKey) -> int:
    return number(key.tenant, key.scope, key.group.value, key.run_id)


def space_number(shelf: int, model: str, dimensions: int) -> int:
    """Names those of a shelf's vectors that can be compared with one another."""
    return number(str(shelf), model, str(dimensions))


def lexeme(shelf: int, term: str) -> str:
    """Each shelf has its own, so that no search reads or counts another shelf's postings."""
    return blake2b(f"{shelf} {term}".encode(), digest_size=8).hexdigest()
