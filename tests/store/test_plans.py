"""The statistics of PostgreSQL lag behind its tables, which must not make a request slow."""

from collections import Counter
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from runlore.model.access import Capability
from runlore.store.schema import metadata
from tests.store.test_search import chatter, write

ROWS = 1_000
# Scans are counted when they end, and only this session's are listed.
_READ_SO_FAR = """
    SELECT coalesce(sum(pg_stat_get_xact_tuples_returned(oid)), 0) FROM pg_class
    WHERE relnamespace = 'public'::regnamespace AND relname NOT LIKE 'search%'
"""


@pytest.fixture
def database():
    return "postgres"


@contextmanager
def rows_read(engine):
    """By statement. The counts start again at most once a second, which can only hide a read."""
    read, before = Counter(), []

    def so_far(cursor):
        return cursor.connection.execute(_READ_SO_FAR).fetchone()[0]

    def start(connection, cursor, *_):
        before.append(so_far(cursor))

    def end(connection, cursor, statement, *_):
        read[statement] = max(read[statement], so_far(cursor) - before.pop())

    sa.event.listen(engine, "before_cursor_execute", start)
    sa.event.listen(engine, "after_cursor_execute", end)
    yield read
    sa.event.remove(engine, "before_cursor_execute", start)
    sa.event.remove(engine, "after_cursor_execute", end)


def a_days_work(api, day):
    turn = api.ingest(f"I bought {day} pears.", session_id=day)["turn_ids"][0]
    fact = api.append(f"Shelf {day} holds jam.", type="fact", runId=day)
    api.search("pears")
    api.recall("jam")
    api.consolidate(day)
    api.delete(f"/v1/memory/{fact['id']}")
    api.delete(f"/ingestion/memory/turns/{turn}")


def test_a_tenant_that_is_newer_than_the_statistics_is_not_read_whole(api, service):
    a_days_work(api.member("bo", *Capability, tenant="old"), "one")
    write(service, chatter(ROWS), tenant="old")
    with service.store.connect() as connection:
        for table in metadata.tables:
            connection.exec_driver_sql(f"ALTER TABLE {table} SET (autovacuum_enabled = false)")
        connection.exec_driver_sql("ANALYZE")
    write(service, chatter(ROWS))
    a_days_work(api, "one")
    with rows_read(service.store.engine) as read:
        a_days_work(api, "two")
    [(statement, most)] = read.most_common(1)
    assert 0 < most < ROWS / 2, statement
