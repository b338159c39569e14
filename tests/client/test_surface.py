"""The public names, which every later release has to keep."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import runlore
from runlore.client import methods
from runlore.wire import routes

ROOT = Path(__file__).parents[2]


def public(kind):
    return {name for name in dir(kind) if not name.startswith("_")}


def test_the_public_names():
    assert dir(runlore) == [
        "AsyncClient", "AsyncRun", "Client", "ConfigurationError", "Conflict", "Forbidden",
        "InvalidInput", "Memory", "NotFound", "RateLimited", "Run", "RunloreError", "TooLarge",
        "Unauthenticated", "Unavailable",
    ]  # fmt: skip
    assert all(inspect.isclass(getattr(runlore, name)) for name in runlore.__all__)


def test_all_three_have_the_same_methods():
    assert public(runlore.Memory) == public(runlore.Client) == public(runlore.AsyncClient)
    for name in public(runlore.Client) - {"run", "for_user"}:
        assert inspect.iscoroutinefunction(getattr(runlore.AsyncClient, name)), name
        assert not inspect.iscoroutinefunction(getattr(runlore.Client, name)), name


def test_every_route_has_a_method():
    source = "".join(file.read_text() for file in Path(methods.__file__).parent.glob("*.py"))
    named = {name for name, value in vars(routes).items() if isinstance(value, routes.Route)}
    assert named - set(re.findall(r"routes\.([A-Z_]+)", source)) == set()


def test_every_method_is_in_the_manual():
    manual = (ROOT / "docs/python.md").read_text()
    assert {name for name in public(runlore.Client) if f"`{name}" not in manual} == set()


def test_a_client_loads_neither_the_store_nor_the_server_nor_a_model():
    program = "import sys, runlore; runlore.Client(api_key='k'); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "httpx2" in loaded
    assert loaded.isdisjoint({"sqlalchemy", "starlette", "mcp", "numpy", "onnxruntime"})
