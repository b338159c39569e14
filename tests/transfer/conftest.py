import json

import pytest

from tests.served import configured, key, loaded_model, url  # noqa: F401


@pytest.fixture
def save(tmp_path):
    def save(content, name="upload"):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
