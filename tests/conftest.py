"""A real store, models and HTTP application for each test. Only the clock is faked."""

import os
import uuid
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
import sqlalchemy as sa

from runlore.memory.service import Service
from runlore.providers.embedder import Embedder
from runlore.settings import read_settings
from runlore.understanding.backbone import Backbone
from tests.api import Api
from tests.cached_backbone import CachedBackbone
from tests.services import POSTGRES_URL, need

# "postgres-sql" holds no shelf in memory: every candidate comes from pgvector and text search.
DATABASES = ["sqlite", "postgres", "postgres-sql"]


class Clock:
    """The real time, plus however far a test has moved it."""

    def __init__(self):
        self.ahead = timedelta()

    def __call__(self):
        return datetime.now(UTC) + self.ahead

    def advance(self, **span):
        self.ahead += timedelta(**span)


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", ())
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"SKIPPED {count}: {reason}", yellow=True)


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("RUNLORE_", "AGENT_MEMORY_")) and "_TEST_" not in name:
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def embedder():
    embedder = Embedder()
    assert embedder.wait(), embedder.problem
    return embedder


@pytest.fixture(scope="session")
def backbone():
    return CachedBackbone()


@pytest.fixture(autouse=True)
def _one_language_model(monkeypatch, backbone):
    """Every service in this process shares the default model, which takes seconds to load."""

    def shared(language, folder):
        return backbone if (language, folder) == ("english", None) else Backbone(language, folder)

    monkeypatch.setattr("runlore.memory.service.Backbone", shared)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def postgres_url():
    """An empty database of its own."""
    need(POSTGRES_URL, "PostgreSQL: set RUNLORE_TEST_POSTGRES_URL")
    name = f"runlore_test_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRES_URL, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        yield sa.make_url(POSTGRES_URL).set(database=name).render_as_string(hide_password=False)
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def database():
    """SQLite, unless a test's folder or file overrides this to run on each of `DATABASES`."""
    return "sqlite"


@pytest.fixture
def settings(request, database, tmp_path):
    url = None if database == "sqlite" else request.getfixturevalue("postgres_url")
    held = 0 if database == "postgres-sql" else None
    return read_settings(data=tmp_path / "data", database_url=url, index_passages=held)


@pytest.fixture
def service(settings, clock, embedder):
    with closing(Service.open(settings, clock, embedder)) as service:
        yield service


@pytest.fixture
def api(service):
    """The HTTP API as an administrator with every capability. No worker runs unless asked."""
    with Api.of(service) as api:
        yield api
