"""The shared fixtures, with HelixDB turned on. A test picks its `engine` by parametrising it."""

from contextlib import closing
from importlib.util import find_spec

import pytest

from tests.services import need


class _NeedsTheExtra(pytest.Module):
    def collect(self):
        need(find_spec("helixdb_uniffi"), "HelixDB: install the extra `helix`")
        return super().collect()


def pytest_pycollect_makemodule(module_path, parent):
    return _NeedsTheExtra.from_parent(parent, path=module_path)


@pytest.fixture
def engine():
    return "folder"


@pytest.fixture
def front():
    from tests.helix.front import Front

    with closing(Front()) as front:
        yield front


@pytest.fixture
def settings(settings, request, engine, tmp_path):
    url = request.getfixturevalue("front").url if engine == "url" else None
    target = {"folder": str(tmp_path / "helix"), "url": url, "none": None}[engine]
    return settings.model_copy(update={"helix": target})
