from tests.served import key, url  # noqa: F401
from tests.store.conftest import runlore, start  # noqa: F401
