"""Every rule holds on every database."""

import pytest

from tests.conftest import DATABASES


@pytest.fixture(params=DATABASES)
def database(request):
    return request.param
