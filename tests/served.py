"""A real server on loopback, and processes that are set up to use it."""

import pytest

from runlore.server.serve import Running
from tests.api import make_key


@pytest.fixture
def key(service):
    return make_key(service)


@pytest.fixture
def url(service):
    with Running(service) as running:
        yield running.url


@pytest.fixture
def configured(url, key, monkeypatch):
    """The environment names the server, as after its first start."""
    monkeypatch.setenv("AGENT_MEMORY_BASE_URL", url)
    monkeypatch.setenv("AGENT_MEMORY_API_KEY", key)


@pytest.fixture
def loaded_model(embedder, monkeypatch):
    """Stores that this process opens share the one loaded model, which saves a load a test."""
    monkeypatch.setattr("runlore.memory.service._started_embedder", lambda _: embedder)


def files_hold(folder, word):
    return any(word.encode() in file.read_bytes() for file in folder.iterdir() if file.is_file())
