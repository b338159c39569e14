import pytest


@pytest.fixture
def close(api):
    """Stores turns in a session, closes it, and returns the consolidation's answer."""

    def close(*turns, session="chat"):
        api.ingest(*turns, scope="project:menu", session_id=session)
        return api.consolidate(session)

    return close
